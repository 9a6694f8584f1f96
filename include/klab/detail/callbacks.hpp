/* Part of <klab/case.hpp>: the callbacks of the C interface. All but `run` and `close` run the case's body again. */
#ifndef KLAB_DETAIL_CALLBACKS_HPP
#define KLAB_DETAIL_CALLBACKS_HPP

#include <klab/detail/discovery.hpp>

namespace klab::detail {

/* What discovery did not meet would otherwise be left out in silence. */
KLAB_DETAIL_COLD inline void require_known(pass &run) {
    for (const variant_record &record : run.variants) {
        const known_variant *known = run.of.find(record);
        if (!known)
            throw KLAB_DETAIL_MISTAKE("variant %s was not declared for the case's own axes: declare it for all "
                                      "problems, and limit it with .only_if",
                                      record.name.c_str());
        require_same_settings(known->settings, record);
        if (!known->has_plan && needs_plan(*known, record))
            throw KLAB_DETAIL_MISTAKE("variant %s has a kernel, scratch or plan that it lacks for the case's own axes: "
                                      "add this problem to them",
                                      record.name.c_str());
    }
    if (run.has_reference && !run.of.has_reference)
        throw KLAB_DETAIL_MISTAKE("c.reference was not called for the case's own axes: call it for all problems");
}

KLAB_DETAIL_COLD inline void declare_buffers(pass &run, klab_work *work) {
    klab_buffer *buffers[KLAB_MAX_BUFFERS];
    bool any_judged = false;
    for (const buffer_record &record : run.buffers) {
        klab_buffer *buffer = klab_declare(work, run.of.keep(record.name), record.role, record.type, record.count);
        buffers[record.index] = buffer;
        buffer->tolerance = record.tolerance;
        buffer->fixed = record.fixed;
        buffer->rank = record.rank;
        std::memcpy(buffer->shape, record.shape, sizeof record.shape);
        if (!record.data.empty())
            check(klab_fill_data(nullptr, 0, record.data.c_str(), 0));
        any_judged |= record.tolerance.kind == KLAB_JUDGED;
    }
    for (const buffer_record &record : run.buffers)
        if (record.length)
            buffers[record.index]->length = buffers[record.length->index];
    for (const variant_record &variant : run.variants)
        for (const tolerance_record &given : variant.tolerances)
            any_judged |= given.tolerance.kind == KLAB_JUDGED;
    if (any_judged != run.has_judge)
        throw KLAB_DETAIL_MISTAKE("c.judge and an output that is .judged() go together, and it has only one of them");
}

/* With few flops a byte, memory sets the limit, and measuring the tensor cores would only delay the run. */
KLAB_DETAIL_COLD inline klab_type default_precision(const pass &run) {
    const double most_flops_a_byte = 4;
    double bytes = 0;
    unsigned input_types = 0;
    for (const buffer_record &record : run.buffers) {
        if (record.type == KLAB_F64)
            return KLAB_F64;
        bytes += record.role == KLAB_SCRATCH ? 0 : double(record.count) * double(record.width);
        input_types |= record.role == KLAB_IN ? 1U << record.type : 0;
    }
    /* Integers come last, since beside narrow floats they are a mask or weights that will be widened. */
    for (const klab_type type : {KLAB_E4M3, KLAB_E5M2, KLAB_F16, KLAB_BF16, KLAB_I8})
        if (input_types >> type & 1 && run.work.flops > most_flops_a_byte * bytes)
            return type;
    return KLAB_F32;
}

KLAB_DETAIL_COLD inline klab_status describe(const void *problem, klab_work *work) noexcept {
    return catching(KLAB_INVALID, [&] {
        pass run(problem);
        run_body(run);
        require_known(run);
        declare_buffers(run, work);
        *work = run.work;
        if (!run.has_precision)
            work->precision = default_precision(run);
    });
}

/* From a whole run of the body, since `uniform` and `from` may follow c.fill. */
KLAB_DETAIL_COLD inline void fill_as_declared(const klab_call *call, input filling) {
    pass run(call->problem);
    run_body(run);
    for (const buffer_record &record : run.buffers) {
        if (record.fixed && !filling.is_first)
            continue;
        const uint64_t seed = klab_random(~filling.seed, record.index);
        void *memory = call->buffers[record.index];
        if (record.is_uniform)
            klab_fill_uniform(record.type, memory, record.count, record.low, record.high, seed);
        if (!record.data.empty())
            check(klab_fill_data(static_cast<double *>(memory), record.count, record.data.c_str(), seed));
    }
}

template <bool IsFirst>
KLAB_DETAIL_COLD klab_status fill(const klab_call *call, uint64_t seed) noexcept {
    return catching(KLAB_INVALID, [&] {
        pass run(call, purpose::fill);
        run.filling = {seed, IsFirst};
        fill_as_declared(call, run.filling);
        run_body(run);
    });
}

KLAB_DETAIL_COLD inline klab_status reference(const klab_call *call) noexcept {
    return catching(KLAB_INVALID, [&] {
        pass run(call, purpose::reference);
        run_body(run);
        return run.has_reference ? klab_ok() : KLAB_FAIL(KLAB_INVALID, "c.reference is not called for this problem");
    });
}

KLAB_DETAIL_COLD inline klab_status judge(const klab_call *call, void *const *got, void *const *expected) noexcept {
    return catching(KLAB_MISMATCH, [&] {
        pass run(call, purpose::judge);
        run.judging = {got, expected};
        run_body(run);
    });
}

/* It cannot report a failure, and the buffer then keeps its own tolerance. */
KLAB_DETAIL_COLD inline void tolerate(const void *problem, const klab_variant *variant, size_t buffer,
                                      klab_tolerance *tolerance) noexcept {
    catching(KLAB_INVALID, [&] {
        pass run(problem);
        run_body(run);
        if (const variant_record *record = run.find(variant->name, variant->backend))
            for (const tolerance_record &given : record->tolerances)
                *tolerance = given.buffer == buffer ? given.tolerance : *tolerance;
    });
}

KLAB_DETAIL_COLD inline void make_plan(pass &run, const klab_call *call, klab_plan &plan) {
    run_body(run);
    const variant_record *record = run.find(call->variant->name, call->variant->backend);
    if (!record || record->refuses)
        throw error(KLAB_FAIL(KLAB_REFUSED, "%s",
                              record ? record->refusal.c_str() : "the case does not declare it for this problem"));
    for (klab_launch launch : record->kernels) {
        launch.name = call->variant->name;
        launch.block = call->block;
        klab_plan_add(&plan, launch);
    }
    for (plan_step *step : record->plan_steps)
        check(step->apply(launch_of(call, 0), plan));
}

KLAB_DETAIL_COLD inline klab_status plan(const klab_call *call, klab_plan *plan) noexcept {
    return catching(KLAB_INVALID, [&] {
        pass run(call->problem);
        make_plan(run, call, *plan);
    });
}

KLAB_DETAIL_COLD inline klab_status constraint(const klab_call *call) noexcept {
    return catching(KLAB_INVALID, [&] {
        pass run(call->problem);
        run_body(run);
        klab_plan unused = {};
        if (const variant_record *record = run.find(call->variant->name, call->variant->backend))
            for (plan_step *step : record->constraints)
                check(step->apply(launch_of(call, 0), unused));
    });
}

/* A call does not carry the size of its scratch, so the plan is made again. */
KLAB_DETAIL_COLD inline klab_status open(klab_call *call) noexcept {
    return catching(KLAB_FAULT, [&] {
        pass run(call, purpose::open);
        klab_plan plan = {};
        std::memcpy(plan.knobs, call->knobs, sizeof plan.knobs);
        make_plan(run, call, plan);
        run.bound->scratch_bytes = plan.scratch_bytes;
        run.bound->open(launch_of(call, plan.scratch_bytes));
        call->state = std::exchange(run.bound, nullptr);
    });
}

inline klab_status run(const klab_call *call) noexcept {
    bound_variant *bound = static_cast<bound_variant *>(call->state);
    return catching(KLAB_FAULT, [&] { return bound->run(launch_of(call, bound->scratch_bytes)); });
}

inline void close(klab_call *call) noexcept {
    delete static_cast<bound_variant *>(call->state);
}

} // namespace klab::detail
#endif
