/* Part of <klab/case.hpp>: finding a case's variants, suites and types of axes, which the harness wants before it has
 * any problem. The body is run on the problems that the case itself lists, or on a sample of them. */
#ifndef KLAB_DETAIL_DISCOVERY_HPP
#define KLAB_DETAIL_DISCOVERY_HPP

#include <klab/detail/crash.hpp>

namespace klab::detail {

KLAB_DETAIL_COLD inline void require_same_settings(const variant_settings &first, const variant_settings &now) {
    bool same =
        first.blocks == now.blocks && first.is_reference == now.is_reference && first.knobs.size() == now.knobs.size();
    for (size_t i = 0; same && i < now.knobs.size(); i++) {
        const knob_record &a = first.knobs[i], &b = now.knobs[i];
        same = a.name == b.name && a.preset == b.preset && a.min == b.min && a.max == b.max;
    }
    same =
        same && first.has_constraint == now.has_constraint && first.compiled_knobs.size() == now.compiled_knobs.size();
    for (size_t i = 0; same && i < now.compiled_knobs.size(); i++)
        same = std::strcmp(first.compiled_knobs[i].name, now.compiled_knobs[i].name) == 0;
    if (!same)
        throw KLAB_DETAIL_MISTAKE(
            "the blocks and knobs of variant %s, and whether it is the reference or has a constraint, must be the "
            "same for all problems; its .plan can refuse some of them",
            now.name.c_str());
}

/* Whether a descriptor without a `plan`, which has room for one kernel, would say less than the body has. */
KLAB_DETAIL_COLD inline bool needs_plan(const known_variant &first, const variant_record &now) {
    if (now.may_refuse || !now.plan_steps.empty() || now.kernels.size() > 1)
        return true;
    return now.kernels.empty() ? first.kernel != nullptr
                               : now.kernels[0].kernel != first.kernel || now.kernels[0].shared_bytes;
}

/* A suite's own settings, and then what they leave of the case's. */
KLAB_DETAIL_COLD inline list<setting> settings_of_suite(const known_case &known, const std::string &text) {
    list<setting> settings = settings_in(text);
    for (const setting &other : known.settings) {
        setting rest;
        rest.has_tuples = other.has_tuples;
        for (const given_axis &axis : other.axes)
            if (!names_axis(settings, axis.name))
                rest.axes.add() = axis;
        if (!rest.axes.empty())
            settings.add() = rest;
    }
    return settings;
}

class discovery {
  public:
    explicit discovery(known_case &given) : known(given) {}

    KLAB_DETAIL_COLD void run(const std::string &text) {
        known.settings = settings_in(text);
        for (const setting &given : known.settings) {
            for (const given_axis &own : given.axes) {
                known_axis &axis = known.axes.add();
                axis.name = own.name;
                axis.items = own.items;
                first_values.add() = own.values[0];
                if (known.axis_index(own.name) + 1 != known.axes.size())
                    throw KLAB_DETAIL_MISTAKE("KLAB_CASE names the axis %s twice", own.name.c_str());
            }
        }
        /* The body may name suites and choices, and those are more problems to try. */
        for (size_t before = SIZE_MAX; before != progress();) {
            before = progress();
            try_problems("");
            for (size_t i = 0, count = known.suites.size(); i < count; i++)
                try_problems(known.suites[i].axes);
        }
        if (completed == 0)
            throw KLAB_DETAIL_MISTAKE("it takes none of the problems in its own axes: %s", failure.message);
        if (known.variants.empty())
            throw KLAB_DETAIL_MISTAKE("it has no variant: add one with c.variant or c.cpu_variant");
        for (const known_axis &axis : known.axes)
            if (!axis.is_read)
                throw KLAB_DETAIL_MISTAKE("it never reads its axis '%s' with c.axis, c.choice or c.data",
                                          axis.name.c_str());
    }

  private:
    size_t progress() const {
        size_t count = known.suites.size();
        for (const known_axis &axis : known.axes)
            count += axis.lists_choices;
        return count;
    }

    /* The words of a text become an axis's choices. If the body lists the choices instead, all of those are tried. */
    KLAB_DETAIL_COLD void share_choices(given_axis &given, bool is_alone) {
        known_axis &axis = known.axes[known.axis_index(given.name)];
        for (const std::string &item : given.items)
            if (!axis.lists_choices && !contains(axis.choices, item))
                axis.choices.add() = item;
        for (const std::string &choice : axis.choices)
            if (axis.lists_choices && is_alone)
                given.values.add().text = choice;
    }

    KLAB_DETAIL_COLD void try_problems(const std::string &suite) {
        constexpr size_t MOST = 512;
        const list<setting> settings = settings_of_suite(known, suite);
        size_t problems = 1;
        for (const setting &given : settings) {
            for (given_axis &axis : given.axes)
                share_choices(axis, given.axes.size() == 1);
            problems = klab_product(problems, given.axes[0].values.size());
        }
        const list<axis_value> values = first_values;
        for (size_t problem = 0; problem < problems && problem < MOST; problem++) {
            for (size_t i = 0, digits = problem; i < settings.size(); i++) {
                const size_t count = settings[i].axes[0].values.size();
                const size_t place = (problems <= MOST ? digits : klab_random(i, problem)) % count;
                for (const given_axis &axis : settings[i].axes)
                    values[known.axis_index(axis.name)] = axis.values[place % axis.values.size()];
                digits /= count;
            }
            try_problem(values);
        }
    }

    /* A problem that the body refuses, or throws on, fails again in `describe` if it is ever asked for. */
    KLAB_DETAIL_COLD void try_problem(const list<axis_value> &values) {
        pass run(known);
        run.probe = &values;
        klab_status status = klab_ok();
        try {
            run_body_or_explain_crash(run);
        } catch (const mistake &) {
            throw;
        } catch (...) {
            failure = status = status_of_exception(KLAB_INVALID);
        }
        for (const suite_record &suite : run.suites)
            if (known.suites.find(suite) == known.suites.size())
                known.suites.add() = suite;
        if (!klab_failed(status))
            learn(run);
    }

    KLAB_DETAIL_COLD void learn(pass &run) {
        for (known_variant &variant : known.variants)
            variant.has_plan |= !run.find(variant.settings.name, variant.settings.backend);
        for (const variant_record &record : run.variants) {
            known_variant *variant = known.find(record);
            if (!variant) {
                variant = &known.variants.add();
                variant->settings = record;
                variant->kernel = record.kernels.empty() ? nullptr : record.kernels[0].kernel;
                variant->has_plan = completed > 0;
            }
            require_same_settings(variant->settings, record);
            variant->has_plan |= needs_plan(*variant, record);
        }
        known.has_reference |= run.has_reference;
        known.is_reentrant = run.is_reentrant && (known.is_reentrant || completed == 0);
        if (completed++ == 0) {
            known.item = run.item;
            known.about = run.about;
        }
    }

    known_case &known;
    list<axis_value> first_values; /* For an axis that a suite leaves out. */
    size_t completed = 0;
    klab_status failure = klab_ok();
};

} // namespace klab::detail
#endif
