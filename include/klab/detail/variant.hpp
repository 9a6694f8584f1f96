/* Part of <klab/case.hpp>: a variant's settings. */
#ifndef KLAB_DETAIL_VARIANT_HPP
#define KLAB_DETAIL_VARIANT_HPP

#include <klab/detail/buffer.hpp>
#include <klab/detail/launch.hpp>

namespace klab {
namespace detail {

struct knob_record {
    std::string name, help;
    int64_t preset, min, max;
};

struct tolerance_record {
    size_t buffer;
    klab_tolerance tolerance;
};

/* The harness asks for these once, so they are the same for all problems. */
struct variant_settings {
    std::string name;
    klab_backend backend = KLAB_CUDA;
    std::string blocks, tuning, idea;
    list<knob_record> knobs;
    list<klab_compiled_knob> compiled_knobs;
    bool synchronises = false, is_reference = false, has_constraint = false;

    bool is(std::string_view other_name, klab_backend other_backend) const {
        return name == other_name && backend == other_backend;
    }
};

/* What one run of a case's body has said about a variant. What it adds to the settings may depend on the problem. */
struct variant_record : variant_settings {
    list<klab_launch> kernels;
    list<plan_step *> plan_steps, constraints;
    list<tolerance_record> tolerances;
    bool may_refuse = false, refuses = false;
    std::string refusal;

    variant_record() = default;
    variant_record(const variant_record &) = delete;
    ~variant_record() {
        for (const plan_step *step : plan_steps)
            delete step;
        for (const plan_step *step : constraints)
            delete step;
    }

    template <typename Function>
    void require_copies(const Function &function, uintptr_t stack_top) const {
        if (captures_by_reference(function, stack_top))
            throw KLAB_DETAIL_MISTAKE("variant %s captures by reference, and is called after the case's body has "
                                      "returned: write [=] for [&]",
                                      name.c_str());
    }
};

} // namespace detail

/* What c.variant and c.cpu_variant return. The settings chain in any order. */
class variant {
  public:
    variant(detail::variant_record &given, uintptr_t top) : record(&given), stack_top(top) {}

    /* The block shapes to sweep, the default first: "256,128" or "32x8,16x16". Default: "256". */
    variant blocks(std::string shapes) const {
        if (record->blocks.empty() || shapes.empty())
            throw KLAB_DETAIL_MISTAKE("variant %s has .blocks, which needs shapes such as \"256,32x8\" and a lambda "
                                      "that takes a klab::launch",
                                      record->name.c_str());
        record->blocks = std::move(shapes);
        return *this;
    }

    /* For the registers and the occupancy. Name the main kernel first. `shared_bytes` is dynamic shared memory. */
    template <typename... Parameters>
    variant kernel(void (*function)(Parameters...), size_t shared_bytes = 0) const {
        record->kernels.add() = {nullptr, reinterpret_cast<const void *>(function), {}, {}, shared_bytes, 1};
        return *this;
    }

    /* An integer setting that --knob and `klab tune` sweep, and that the lambda reads with l.knob(name). */
    variant knob(std::string name, int64_t preset, int64_t min, int64_t max, std::string help = "") const {
        if (min > max || (preset != 0 && (preset < min || preset > max)) || record->knobs.size() == KLAB_MAX_KNOBS)
            throw KLAB_DETAIL_MISTAKE("knob %s of variant %s: a variant has up to %d knobs, each with its default, "
                                      "its least and its greatest value, in that order",
                                      name.c_str(), record->name.c_str(), KLAB_MAX_KNOBS);
        record->knobs.add() = {std::move(name), std::move(help), preset, min, max};
        return *this;
    }

    /* One that klab sets by compiling again: a KLAB_MACRO_KNOB or a KLAB_CONSTANT_KNOB. */
    variant knob(klab_compiled_knob compiled) const {
        if (record->compiled_knobs.size() == KLAB_MAX_COMPILED_KNOBS)
            throw KLAB_DETAIL_MISTAKE("variant %s has more than %d compiled knobs", record->name.c_str(),
                                      KLAB_MAX_COMPILED_KNOBS);
        record->compiled_knobs.add() = compiled;
        return *this;
    }

    /* [=](klab::launch l) { return ...; } is false for a block and knobs that do not go together. It is asked before
     * they are compiled, so it reads every knob with l.knob. `reason` is what it asks for. */
    template <typename Holds>
    variant constraint(Holds holds, const std::string &reason) const {
        static_assert(std::is_invocable_r_v<bool, Holds &, launch>,
                      "klab: constraint takes a lambda of (klab::launch) or (klab::call) that returns a bool.");
        record->require_copies(holds, stack_top);
        auto step = [holds, reason](const launch &l, klab_plan &) mutable {
            return holds(l) ? klab_ok() : KLAB_FAIL(KLAB_REFUSED, "it breaks a constraint: %s", reason.c_str());
        };
        record->has_constraint = true;
        record->constraints.add() = new detail::plan_step_of<decltype(step)>(std::move(step));
        return *this;
    }

    /* The knob values that `klab tune` tries: "depth=1..8,12 rows=16..256:x2". Default: a spread over each range. */
    variant tuning(std::string values) const {
        record->tuning = std::move(values);
        return *this;
    }

    /* A number of bytes, or a lambda that raises its size_t & to that number, as CUB's functions do. */
    template <typename Size>
    variant scratch(Size size) const {
        if constexpr (std::is_integral_v<Size>) {
            return plan([size](const call &, klab_plan &p) { p.scratch_bytes = static_cast<size_t>(size); });
        } else {
            static_assert(std::is_invocable_v<Size &, size_t &> && !std::is_invocable_v<Size &, size_t>,
                          "klab: scratch takes a number of bytes, or a lambda that sets its (size_t &bytes).");
            record->require_copies(size, stack_top);
            return plan(
                [size](const call &, klab_plan &p) mutable { return detail::status_of(size, p.scratch_bytes); });
        }
    }

    /* For what depends on the block or the knobs: [=](klab::launch l, klab_plan &plan) { ... }. See klab_plan. */
    template <typename Plan>
    variant plan(Plan step) const {
        static_assert(std::is_invocable_v<Plan &, launch, klab_plan &>,
                      "klab: plan takes a lambda of (klab::launch, klab_plan &) or (klab::call, klab_plan &).");
        record->require_copies(step, stack_top);
        record->plan_steps.add() = new detail::plan_step_of<Plan>(std::move(step));
        return *this;
    }

    /* Skips this variant, with the reason, on a problem where the condition is false. */
    variant only_if(bool condition, std::string reason) const {
        if (!condition)
            record->refusal = std::move(reason);
        record->refuses |= !condition;
        record->may_refuse = true;
        return *this;
    }

    /* Another tolerance for this variant alone. */
    template <typename T, size_t Rank, klab_role Role>
    variant tolerate(const declared<T, Rank, Role> &output, klab_tolerance tolerance) const {
        static_assert(declared<T, Rank, Role>::is_output, "klab: only c.out and c.inout have a tolerance.");
        record->tolerances.add() = {output.record->index, tolerance};
        return *this;
    }

    /* A trusted variant, such as a call of cuBLAS, gives the answers on its own back end. */
    variant as_reference() const {
        record->is_reference = true;
        return *this;
    }

    /* It waits for the device. klab finds that out anyway, at the cost of one time-out. */
    variant synchronises() const {
        record->synchronises = true;
        return *this;
    }

    /* One line for `klab list`. */
    variant idea(std::string text) const {
        record->idea = std::move(text);
        return *this;
    }

  private:
    detail::variant_record *record;
    uintptr_t stack_top;
};

} // namespace klab
#endif
