/* Cases in C++17, for .cu and .cpp files. A file of KLAB_CASE blocks is a whole module: `klab run saxpy.cu`.
 *
 *     KLAB_CASE(saxpy, "n=2^12..2^24:4") {
 *         const size_t n = c.axis("n");
 *         const auto x = c.in<float>("x", n);
 *         const auto y = c.inout<float>("y", n).within(klab::absolute(5e-7));
 *         c.reference([=] { for (size_t i = 0; i < n; i++) y[i] += 1.5f * x[i]; });
 *         c.variant("threads", [=](klab::launch l) { saxpy<<<l.grid(n), l.block, 0, l.stream>>>(n, x, y); });
 *     }
 *
 * The body only declares. klab runs it many times, and never while it times: to find the variants, to describe each
 * problem, and to give a lambda the addresses of the buffers. So all work goes into lambdas, which capture with [=].
 *
 *     detail/builder.hpp    all that `c` offers
 *     detail/buffer.hpp     buffers, their settings and tolerances
 *     detail/launch.hpp     klab::launch and klab::call
 *     detail/variant.hpp    a variant's settings
 *     detail/constant.hpp   KLAB_CONSTANT_KNOB
 *
 * It is a layer over <klab/klab.h>, and needs no CUDA toolkit. */
#ifndef KLAB_CASE_HPP
#define KLAB_CASE_HPP

#if !defined(__cplusplus) || __cplusplus < 201703L
#error "<klab/case.hpp> needs C++17: compile with -std=c++17. From C, use <klab/klab.h>."
#endif

#include <klab/detail/registry.hpp>

/* Defines a case. Its body follows, in which `c` is a klab::builder. `axes` names each axis with its values, as -a
 * does: "n=2^10..2^20:2 scheme=rk4,euler". A bare name is an axis whose values -a or c.suite must give. */
#define KLAB_CASE(name, axes)                                                                                          \
    static void klab_body_##name(::klab::builder &);                                                                   \
    KLAB_DETAIL_REGISTER(klab_registration_##name, #name, axes, klab_body_##name, nullptr);                            \
    static void klab_body_##name([[maybe_unused]] ::klab::builder &c)

/* The same for several element types, each of which is the body's `T` in turn. They are the choices of an axis `dtype`:
 * double, float, half, bfloat16, e4m3, e5m2, int8 to int64 and uint8 to uint64. All are swept, unless `axes` names
 * some. */
#define KLAB_CASE_FOR_TYPES(name, axes, ...)                                                                           \
    template <typename T>                                                                                              \
    static void klab_body_##name(::klab::builder &);                                                                   \
    template <typename... Types>                                                                                       \
    static void klab_bodies_##name(::klab::builder &c) {                                                               \
        ::klab::detail::dispatch<Types...>(c, {klab_body_##name<Types>...});                                           \
    }                                                                                                                  \
    KLAB_DETAIL_REGISTER(klab_registration_##name, #name, axes, (klab_bodies_##name<__VA_ARGS__>),                     \
                         (::klab::detail::type_names<__VA_ARGS__>));                                                   \
    template <typename T>                                                                                              \
    static void klab_body_##name([[maybe_unused]] ::klab::builder &c)

#define KLAB_DETAIL_REGISTER(variable, name, axes, body, type_names)                                                   \
    static ::klab::detail::registration variable = {name, axes, body, type_names, nullptr};                            \
    [[maybe_unused]] static const bool enrolled_##variable = ::klab::detail::enrol(variable)

namespace klab {

/* The cases of this module or program, ended by NULL: `return klab_main(argc, argv, klab::cases());`. */
KLAB_DETAIL_PER_MODULE inline const klab_case *const *cases() {
    static const detail::case_list list(detail::first_registration);
    return list.pointers.elements;
}

} // namespace klab

/* Both are weak, since every file of a module may include this header. */
const klab_case *const *klab_typed_cases() { /* NOLINT(misc-definitions-in-headers) */
    return klab::cases();
}

KLAB_DEFINE_MODULE(nullptr, __attribute__((weak)));

#endif
