/* Part of <klab/case.hpp>: the `c` of a case's body. */
#ifndef KLAB_DETAIL_BUILDER_HPP
#define KLAB_DETAIL_BUILDER_HPP

#include <limits>

#include <klab/detail/pass.hpp>

namespace klab {

class builder {
  public:
    explicit builder(detail::pass &given) : pass(given) {}
    builder(const builder &) = delete; /* A lambda cannot use `c`. Read the axes into variables, and capture those. */
    builder &operator=(const builder &) = delete;

    /* ---- The problem ---- */

    /* The value of an integer axis, or with a floating-point T of a real one. Values that T cannot hold are refused. */
    template <typename T = size_t>
    T axis(std::string_view name) {
        static_assert(std::is_arithmetic_v<T> && !std::is_same_v<T, bool> && sizeof(T) <= 8,
                      "klab: an axis is an integer, a float or a double. For words, use c.choice.");
        const klab_axis_kind kind = std::is_integral_v<T> ? KLAB_INTEGER : KLAB_REAL;
        const size_t index = pass.read_axis(name, {kind, sizeof(T), std::is_signed_v<T>}, "");
        if (pass.probe)
            return static_cast<T>(pass.probed_number(index, static_cast<double>(std::numeric_limits<T>::lowest()),
                                                     static_cast<double>(std::numeric_limits<T>::max())));
        return pass.member<T>(index);
    }

    /* One of the words in the case's axes. `choices` lists all that -a may give, if there are more: "rk4,euler". */
    std::string_view choice(std::string_view name, std::string_view choices = "") {
        const size_t index = pass.read_axis(name, {KLAB_CHOICE, sizeof(int), true}, choices);
        return pass.probe ? pass.probed_word(index) : pass.of.axes[index].choices[pass.member<int>(index)];
    }

    /* The name of a generator, or the path of a file, for a buffer's `from` or for c.fill. */
    const char *data(std::string_view name, std::string_view generators = KLAB_GENERATORS) {
        const size_t index = pass.read_axis(name, {KLAB_DATA, sizeof(const char *), false}, generators);
        return pass.probe ? pass.probed_word(index).c_str() : pass.member<const char *>(index);
    }

    /* Skips the problem, with the reason, unless the condition holds. The rest of the body is then not run. */
    void require(bool condition, const std::string &reason) {
        if (!condition)
            throw error(KLAB_FAIL(KLAB_REFUSED, "%s", reason.c_str()));
    }

    /* Other problems for some suites, such as KLAB_QUICK | KLAB_TARGETS. Axes that it leaves out keep their values. */
    void suite(unsigned suites, std::string axes, klab_backend backend = KLAB_DEFAULT_BACKEND) {
        pass.suites.add() = {suites, backend, std::move(axes)};
    }

    /* ---- Buffers: a name, and the extents of a row-major shape. With none, it is one element. ---- */

    /* Filled by klab, and must be left unchanged. */
    template <typename T, typename... Extents>
    auto in(std::string_view name, Extents... extents) {
        return declare<T, KLAB_IN>(name, extents...);
    }

    /* Poisoned before each call, and compared after it. */
    template <typename T, typename... Extents>
    auto out(std::string_view name, Extents... extents) {
        return declare<T, KLAB_OUT>(name, extents...);
    }

    /* Filled before each call, and compared after it. */
    template <typename T, typename... Extents>
    auto inout(std::string_view name, Extents... extents) {
        return declare<T, KLAB_INOUT>(name, extents...);
    }

    /* Poisoned before each call. */
    template <typename T, typename... Extents>
    auto scratch(std::string_view name, Extents... extents) {
        return declare<T, KLAB_SCRATCH>(name, extents...);
    }

    /* ---- The least work that any method must do ---- */

    /* A fused multiply-add is two. The peak is that of FP64 if a buffer has doubles. With over 4 flops for each byte of
     * the buffers, it is that of the tensor cores for the narrowest input, if they take it. Otherwise it is FP32's. */
    void flops(double count) {
        pass.work.flops = count;
    }
    void flops(double count, klab_type precision) {
        pass.work.flops = count;
        pass.work.precision = precision;
        pass.has_precision = true;
    }

    /* Work on one resource, on top of c.flops. Calls add up: c.needs(KLAB_TENSOR_TF32, 2.0 * m * n * k). */
    void needs(klab_resource resource, double count) {
        if (unsigned(resource) >= KLAB_RESOURCE_COUNT)
            throw KLAB_DETAIL_MISTAKE("c.needs takes a klab_resource, such as KLAB_TENSOR_BF16");
        pass.work.needs[resource] += count;
    }

    /* Default: each input read once, and each output written once. */
    void bytes(double count) {
        pass.work.bytes = count;
    }

    /* What the rate counts, and what one of them is called. Default: the elements of the largest buffer. */
    void items(double count, std::string name = "") {
        pass.work.items = count;
        pass.item = std::move(name);
    }

    /* The problem's size on a plot's x axis. Default: its items. */
    void scale(double size) {
        pass.work.scale = size;
    }

    /* The compression ratio of a codec whose stream has a fixed length. */
    void ratio(double value) {
        pass.work.ratio = value;
    }

    /* One line for `klab list`. */
    void about(std::string text) {
        pass.about = std::move(text);
    }

    /* ---- Inputs and answers, on the host ---- */

    /* [=](klab::input in) { ... } changes the random input, once `uniform` and `from` have been applied. */
    template <typename Fill>
    void fill(Fill function) {
        static_assert(std::is_invocable_v<Fill &, input>, "klab: c.fill takes a lambda of (klab::input).");
        if (pass.purpose == detail::purpose::fill)
            check(call_apart(function, pass.filling));
    }

    /* [=] { ... } computes the expected outputs. Without it, or a variant `as_reference`, rows are `unchecked`. */
    template <typename Reference>
    void reference(Reference function) {
        static_assert(std::is_invocable_v<Reference &>, "klab: c.reference takes a lambda with no parameters. For a "
                                                        "reference on the GPU, use c.variant(...).as_reference().");
        if (std::exchange(pass.has_reference, true))
            throw KLAB_DETAIL_MISTAKE("it calls c.reference twice");
        if (pass.purpose == detail::purpose::reference)
            check(call_apart(function));
    }

    /* The reference uses one thread and keeps no state, so klab may compute two inputs' answers at once. */
    void reentrant_reference() {
        pass.is_reentrant = true;
    }

    /* [=](klab::answers a) { ... } says whether the `judged` outputs are right, with a bool or a klab_status. */
    template <typename Judge>
    void judge(Judge function) {
        /* Not what only converts to a bool: zero is false, but means success as a klab_code or from memcmp. */
        using result = typename std::conditional_t<std::is_invocable_v<Judge &, answers>,
                                                   std::invoke_result<Judge &, answers>, std::decay<void>>::type;
        static_assert(std::is_same_v<result, bool> || std::is_same_v<result, klab_status>,
                      "klab: c.judge takes a lambda of (klab::answers) that returns a bool or a klab_status.");
        pass.has_judge = true;
        if (pass.purpose != detail::purpose::judge)
            return;
        auto verdict = [&](answers given) {
            if constexpr (std::is_invocable_r_v<klab_status, Judge &, answers>)
                return function(given);
            else
                return function(given) ? klab_ok() : KLAB_FAIL(KLAB_MISMATCH, "the answer is wrong");
        };
        check(call_apart(verdict, pass.judging));
    }

    /* ---- Variants. One named "baseline" sets the scale of the speed-up. ---- */

    /* [=](klab::launch l) { ... } or [=](klab::call l) { ... } enqueues the work on l.stream. It alone is timed. */
    template <typename Run>
    klab::variant variant(std::string_view name, Run run) {
        static_assert(detail::is_generic<Run>::value || !std::is_invocable_v<Run &>,
                      "klab: a GPU variant takes a klab::launch or a klab::call, and works on its stream. For code on "
                      "the host, use c.cpu_variant.");
        return add(name, KLAB_CUDA, std::move(run));
    }

    /* The same on the host, where the lambda needs no parameter. */
    template <typename Run>
    klab::variant cpu_variant(std::string_view name, Run run) {
        return add(name, KLAB_CPU, std::move(run));
    }

    /* `setup` is not timed, and returns what a real caller would reuse, such as a library's handle. `run` gets a
     * reference to that as its last parameter. It is destroyed when the variant is closed. */
    template <typename Setup, typename Run>
    klab::variant variant(std::string_view name, Setup setup, Run run) {
        return add(name, KLAB_CUDA, std::move(setup), std::move(run));
    }

    template <typename Setup, typename Run>
    klab::variant cpu_variant(std::string_view name, Setup setup, Run run) {
        return add(name, KLAB_CPU, std::move(setup), std::move(run));
    }

  private:
    /* The compiler takes a body to be as cold as the bookkeeping that it calls, and would not vectorise a lambda that
     * only the body calls. It cannot see through this pointer. */
    template <typename Function, typename... Arguments>
    static klab_status call_apart(Function &function, Arguments... arguments) {
        klab_status (*volatile apart)(Function &, Arguments & ...) = detail::status_of<Function, Arguments &...>;
        return apart(function, arguments...);
    }

    template <typename T, klab_role Role, typename... Extents>
    auto declare(std::string_view name, Extents... extents) {
        static_assert(((std::is_integral_v<Extents> || std::is_enum_v<Extents>)&&...),
                      "klab: a buffer's name is followed by its extents, which are integers.");
        static_assert(sizeof...(Extents) <= 8, "klab: a buffer has at most 8 extents.");
        using element = std::remove_const_t<T>;
        constexpr size_t RANK = sizeof...(Extents) > 0 ? sizeof...(Extents) : 1;
        declared<element, RANK, Role> view = {{nullptr, {static_cast<size_t>(extents)...}}, nullptr};
        if (sizeof...(Extents) == 0)
            view.shape[0] = 1;
        view.record = &pass.add_buffer(name, Role, detail::type_of<element>(), view.shape, RANK);
        view.record->width = sizeof(element);
        view.pointer = static_cast<element *>(pass.address_of(*view.record));
        return view;
    }

    template <typename Run>
    klab::variant add(std::string_view name, klab_backend backend, Run &&run) {
        detail::variant_record &record = pass.add_variant(name, backend, detail::takes_block<Run>());
        record.require_copies(run, pass.stack_top);
        if (pass.opens(record))
            pass.bound = new detail::bound_plain<Run>(std::forward<Run>(run));
        return {record, pass.stack_top};
    }

    template <typename Setup, typename Run>
    klab::variant add(std::string_view name, klab_backend backend, Setup &&setup, Run &&run) {
        static_assert(!std::is_void_v<detail::state_of<Setup>>,
                      "klab: a variant's set-up returns the state that its second lambda is given.");
        const bool takes_block = detail::takes_block<Setup>() || detail::takes_block<Run, detail::state_of<Setup> &>();
        detail::variant_record &record = pass.add_variant(name, backend, takes_block);
        record.require_copies(setup, pass.stack_top);
        record.require_copies(run, pass.stack_top);
        if (pass.opens(record))
            pass.bound = new detail::bound_with_state<Setup, Run>(std::forward<Setup>(setup), std::forward<Run>(run));
        return {record, pass.stack_top};
    }

    detail::pass &pass;
};

namespace detail {

/* Never inlined, so that the body's variables lie below this function's frame. */
__attribute__((noinline)) inline void run_body(pass &run) {
    run.stack_top = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
    builder c(run);
    run.of.body(c);
}

} // namespace detail
} // namespace klab
#endif
