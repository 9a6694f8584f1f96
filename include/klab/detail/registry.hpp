/* Part of <klab/case.hpp>: from the KLAB_CASE blocks of a module to descriptors of the C interface. */
#ifndef KLAB_DETAIL_REGISTRY_HPP
#define KLAB_DETAIL_REGISTRY_HPP

#include <klab/detail/callbacks.hpp>

namespace klab::detail {

/* The C interface wants a list as an array, with one more element that is all zeros. */
template <typename T>
struct c_array {
    T *elements = nullptr;

    c_array() = default;
    c_array(const c_array &) = delete;
    ~c_array() {
        delete[] elements;
    }
    KLAB_DETAIL_COLD const T *hold(const list<T> &given) {
        T *at = elements = new T[given.size() + 1]();
        for (const T &element : given)
            *at++ = element;
        return elements;
    }
};

/* A case as the C interface has it. */
class described_case {
  public:
    klab_case spec = {};

    KLAB_DETAIL_COLD void discover(const char *name, void (*body)(builder &), const char *text,
                                   const char *types) noexcept {
        spec.name = name;
        known.body = body;
        try {
            std::string axes = text;
            if (types && !names_axis(settings_in(axes), "dtype"))
                axes.append(" dtype=").append(types);
            discovery(known).run(axes);
            describe_case();
        } catch (...) {
            fault = status_of_exception(KLAB_INVALID);
            spec.fault = fault.message;
        }
    }

  private:
    KLAB_DETAIL_COLD const klab_axis *describe_axes() {
        list<klab_axis> axes;
        for (const known_axis &axis : known.axes) {
            words items;
            for (const std::string &item : axis.items)
                if (!contains(items, item))
                    items.add() = item;
            klab_axis &described = axes.add();
            described.name = known.keep(axis.name);
            described.kind = axis.type.kind;
            described.offset = (axes.size() - 1) * sizeof(axis_slot);
            described.width = axis.type.width;
            described.is_signed = axis.type.is_signed;
            described.values = known.keep(join(items, ","));
            if (axis.type.kind == KLAB_CHOICE || axis.type.kind == KLAB_DATA)
                described.choices = known.keep(join(axis.choices, ","));
        }
        return c_axes.hold(axes);
    }

    KLAB_DETAIL_COLD void add_sweep(list<klab_sweep> &sweeps, unsigned suites, klab_backend backend,
                                    const list<setting> &settings) {
        words texts;
        for (const setting &given : settings)
            if (!given.axes[0].items.empty())
                texts.add() = text_of(given);
        if (suites)
            sweeps.add() = KLAB_SWEEP(suites, backend, texts.empty() ? "" : known.keep(join(texts, " ")));
    }

    /* The case's own text serves each suite that c.suite does not. */
    KLAB_DETAIL_COLD const klab_sweep *describe_sweeps() {
        unsigned on_cuda = KLAB_QUICK | KLAB_DEFAULT | KLAB_TARGETS | KLAB_FULL, on_cpu = on_cuda;
        for (const suite_record &suite : known.suites) {
            on_cuda &= suite.backend == KLAB_CPU ? ~0U : ~suite.suites;
            on_cpu &= suite.backend == KLAB_CUDA ? ~0U : ~suite.suites;
        }
        list<klab_sweep> sweeps;
        add_sweep(sweeps, on_cuda & on_cpu, KLAB_DEFAULT_BACKEND, known.settings);
        add_sweep(sweeps, on_cuda & ~on_cpu, KLAB_CUDA, known.settings);
        add_sweep(sweeps, on_cpu & ~on_cuda, KLAB_CPU, known.settings);
        for (const suite_record &suite : known.suites)
            add_sweep(sweeps, suite.suites, suite.backend, settings_of_suite(known, suite.axes));
        return c_sweeps.hold(sweeps);
    }

    KLAB_DETAIL_COLD const klab_variant *describe_variant(const known_variant &found) {
        const variant_settings &settings = found.settings;
        klab_variant &variant = variants.add();
        variant.name = known.keep(settings.name);
        variant.backend = settings.backend;
        variant.blocks = known.keep(settings.blocks);
        variant.kernel = found.has_plan ? nullptr : found.kernel;
        variant.idea = known.keep(settings.idea);
        variant.tuning = known.keep(settings.tuning);
        variant.synchronises = settings.synchronises;
        klab_knob *described = variant.knobs;
        for (const knob_record &knob : settings.knobs)
            *described++ = {known.keep(knob.name), knob.preset, knob.min, knob.max, known.keep(knob.help)};
        klab_compiled_knob *compiled = variant.compiled_knobs;
        for (const klab_compiled_knob &knob : settings.compiled_knobs)
            *compiled++ = knob;
        variant.constraint = settings.has_constraint ? constraint : nullptr;
        variant.plan = found.has_plan ? plan : nullptr;
        variant.open = open;
        variant.run = run;
        variant.close = close;
        if (settings.is_reference && spec.reference_variant && settings.name != spec.reference_variant)
            throw KLAB_DETAIL_MISTAKE("both %s and %s are its reference", spec.reference_variant, variant.name);
        if (settings.is_reference)
            spec.reference_variant = variant.name;
        return &variant;
    }

    KLAB_DETAIL_COLD void describe_case() {
        list<const klab_variant *> pointers;
        for (const known_variant &found : known.variants)
            pointers.add() = describe_variant(found);
        spec.variants = c_variants.hold(pointers);
        spec.context = &known;
        spec.problem_size = known.axes.size() * sizeof(axis_slot);
        spec.axes = describe_axes();
        spec.sweeps = describe_sweeps();
        spec.item = known.keep(known.item);
        spec.about = known.keep(known.about);
        spec.describe = describe;
        spec.fill = fill<true>;
        spec.refill = fill<false>;
        spec.reference = known.has_reference ? reference : nullptr;
        spec.reentrant_reference = known.is_reentrant;
        spec.judge = judge;
        spec.tolerate = tolerate;
    }

    known_case known;
    klab_status fault;
    list<klab_variant> variants;
    c_array<klab_axis> c_axes;
    c_array<klab_sweep> c_sweeps;
    c_array<const klab_variant *> c_variants;
};

/* What a KLAB_CASE leaves at file scope. Its body first runs when the cases are asked for, after all constructors. */
struct registration {
    const char *name, *axes;
    void (*body)(builder &);
    std::string (*type_names)(); /* For KLAB_CASE_FOR_TYPES, or NULL. */
    registration *next;
};

KLAB_DETAIL_PER_MODULE inline registration *first_registration = nullptr;

KLAB_DETAIL_PER_MODULE inline bool enrol(registration &added) noexcept {
    registration **last = &first_registration;
    while (*last)
        last = &(*last)->next;
    *last = &added;
    return true;
}

struct case_list {
    list<described_case> cases;
    c_array<const klab_case *> pointers;

    KLAB_DETAIL_COLD explicit case_list(const registration *first) {
        list<const klab_case *> specs;
        for (const registration *given = first; given; given = given->next) {
            described_case &added = cases.add();
            added.discover(given->name, given->body, given->axes,
                           given->type_names ? given->type_names().c_str() : nullptr);
            specs.add() = &added.spec;
        }
        pointers.hold(specs);
    }
};

/* ---- KLAB_CASE_FOR_TYPES ---- */

template <typename... Types>
KLAB_DETAIL_COLD std::string type_names() {
    const words all = split("double float half bfloat16 int8 int16 int32 int64 uint8 uint16 uint32 uint64 e4m3 e5m2");
    words names;
    for (const klab_type type : {type_of<Types>()...})
        names.add() = all[type];
    return join(names, ",");
}

/* `bodies` has an instance for each of the types. */
template <typename... Types>
void dispatch(builder &c, std::initializer_list<void (*)(builder &)> bodies) {
    const std::string names = type_names<Types...>();
    const std::string_view chosen = c.choice("dtype", names);
    const words choices = split(names);
    if (!contains(choices, chosen))
        throw KLAB_DETAIL_MISTAKE("dtype=%s is none of its types, %s", std::string(chosen).c_str(), names.c_str());
    bodies.begin()[choices.find(chosen)](c);
}

} // namespace klab::detail
#endif
