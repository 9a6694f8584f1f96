/* Part of <klab/case.hpp>: what a variant's lambdas are given, and how they are kept and called. */
#ifndef KLAB_DETAIL_LAUNCH_HPP
#define KLAB_DETAIL_LAUNCH_HPP

#include <cstring>

#include <klab/detail/constant.hpp>
#include <klab/detail/errors.hpp>

struct dim3;

namespace klab {

/* A block or a grid. It converts to a dim3. */
struct shape {
    unsigned x, y, z;

    template <typename Dim3, typename = std::enable_if_t<std::is_same_v<Dim3, dim3>>>
    operator Dim3() const {
        return Dim3(x, y, z);
    }
};

/* The parameter of a variant that chooses its own block shapes, such as a call of a library. */
struct call {
    klab_stream stream; /* A cudaStream_t. All work goes here. */
    void *scratch;      /* What the variant's `scratch` or `plan` asked for. It keeps nothing between calls. */
    size_t scratch_bytes;
    const klab_device *device;
    const klab_call *c_call;

    int64_t knob(const char *name) const {
        const klab_variant *variant = c_call->variant;
        for (size_t i = 0; i < KLAB_MAX_KNOBS && variant->knobs[i].name; i++)
            if (std::strcmp(variant->knobs[i].name, name) == 0)
                return c_call->knobs[i];
        throw KLAB_DETAIL_MISTAKE("variant %s has no knob '%s': declare it with .knob", variant->name, name);
    }
    int64_t knob(const constant_knob &constant) const {
        return knob(constant.name);
    }
};

/* The parameter of a variant that takes its block shape from klab. */
struct launch : call {
    shape block;

    /* Enough blocks for a thread an element. A count too large for a grid becomes one that CUDA refuses. */
    shape grid(size_t nx, size_t ny = 1, size_t nz = 1) const {
        const auto cover = [](size_t elements, unsigned threads) {
            const size_t blocks = elements / threads + (elements % threads != 0);
            return blocks < UINT32_MAX ? static_cast<unsigned>(blocks) : UINT32_MAX;
        };
        return {cover(nx, block.x), cover(ny, block.y), cover(nz, block.z)};
    }
};

namespace detail {

inline launch launch_of(const klab_call *c, size_t scratch_bytes) {
    return {{c->stream, c->scratch, scratch_bytes, c->device, c}, {c->block.x, c->block.y, c->block.z}};
}

template <typename Function, typename = void>
struct is_generic : std::is_class<Function> {};
template <typename Function>
struct is_generic<Function, std::void_t<decltype(&Function::operator())>> : std::false_type {};

/* A generic lambda gets a launch. Asking whether it takes a call would compile its body for one. */
template <typename Function, typename... State>
constexpr bool takes_block() {
    if constexpr (is_generic<Function>::value)
        return true;
    else
        return !std::is_invocable_v<Function &, call, State...> && std::is_invocable_v<Function &, launch, State...>;
}

template <typename Function, typename... State>
decltype(auto) call_with(Function &function, launch l, State &...state) {
    if constexpr (std::is_invocable_v<Function &, launch &, State &...>) {
        return function(l, state...);
    } else {
        static_assert(std::is_invocable_v<Function &, State &...>,
                      "klab: a variant's lambda takes a klab::launch or a klab::call, and after that a reference to "
                      "what its set-up returned, if it has one.");
        return function(state...);
    }
}

/* A variant's lambda, bound to the addresses of the buffers. It is the call's `state`. */
struct bound_variant {
    size_t scratch_bytes = 0;
    bound_variant() = default;
    bound_variant(const bound_variant &) = delete;
    virtual ~bound_variant() = default;
    virtual void open(const launch &) {}
    virtual klab_status run(const launch &l) = 0;
};

template <typename Run>
struct bound_plain final : bound_variant {
    Run function;
    explicit bound_plain(Run given) : function(std::move(given)) {}
    klab_status run(const launch &l) override {
        auto once = [&] { return call_with(function, l); };
        return status_of(once);
    }
};

template <typename Setup>
using state_of = std::decay_t<decltype(call_with(std::declval<Setup &>(), launch{}))>;

template <typename Setup, typename Run>
struct bound_with_state final : bound_variant {
    Setup setup;
    Run function;
    state_of<Setup> *state = nullptr;
    bound_with_state(Setup first, Run second) : setup(std::move(first)), function(std::move(second)) {}
    ~bound_with_state() override {
        delete state;
    }
    void open(const launch &l) override {
        state = new state_of<Setup>(call_with(setup, l)); /* Built in place: a handle need not be movable. */
    }
    klab_status run(const launch &l) override {
        auto once = [&] { return call_with(function, l, *state); };
        return status_of(once);
    }
};

/* A lambda that adds to a variant's plan. */
struct plan_step {
    virtual ~plan_step() = default;
    virtual klab_status apply(const launch &l, klab_plan &plan) = 0;
};

template <typename Plan>
struct plan_step_of final : plan_step {
    Plan function;
    explicit plan_step_of(Plan given) : function(std::move(given)) {}
    klab_status apply(const launch &l, klab_plan &plan) override {
        return status_of(function, l, plan);
    }
};

/* A lambda written with [&] holds nothing but addresses in the stack frames of the body, which end at `stack_top`.
 * They dangle by the time that a variant is called, and no type trait tells such a lambda from others. */
template <typename Function>
__attribute__((noinline)) bool captures_by_reference(const Function &function, uintptr_t stack_top) {
    if constexpr (std::is_class_v<Function> && sizeof(Function) % sizeof(uintptr_t) == 0) {
        uintptr_t captures[sizeof(Function) / sizeof(uintptr_t)];
        std::memcpy(captures, static_cast<const void *>(&function), sizeof captures);
        size_t on_stack = 0;
        for (const uintptr_t word : captures)
            on_stack += word > reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) && word < stack_top;
        return on_stack * sizeof(uintptr_t) == sizeof captures;
    } else {
        return false;
    }
}

} // namespace detail
} // namespace klab
#endif
