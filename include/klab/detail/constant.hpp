/* Part of <klab/case.hpp>: a compiled knob that is a constant, and needs no macro. */
#ifndef KLAB_DETAIL_CONSTANT_HPP
#define KLAB_DETAIL_CONSTANT_HPP

#include <klab/klab.h>

/* A knob for a template argument. It is `preset`, unless the file is compiled with -Dname=VALUE:
 *
 *     constexpr auto tile = KLAB_CONSTANT_KNOB(TILE, 32, "8,16,32");
 *     c.variant("tiles", [=](klab::call l) { transpose<tile><<<...>>>(...); }).knob(tile); */
#define KLAB_CONSTANT_KNOB(name, preset, values) ::klab::constant_knob(#name, KLAB_VALUE_OF(name), preset, values)

namespace klab {
namespace detail {

/* It is not constexpr, so that calling it stops the compiler, whose message has this name. */
void a_constant_knob_must_be_defined_as_a_plain_integer();

/* A name that is no macro expands to itself. */
constexpr int64_t defined_value(const char *name, const char *expansion, int64_t preset) {
    size_t same = 0;
    while (name[same] && name[same] == expansion[same])
        same++;
    if (name[same] == expansion[same])
        return preset;
    const bool is_negative = *expansion == '-';
    const char *digit = expansion + is_negative;
    int64_t value = 0;
    do {
        if (*digit < '0' || *digit > '9')
            a_constant_knob_must_be_defined_as_a_plain_integer();
        value = 10 * value + (*digit - '0');
    } while (*++digit);
    return is_negative ? -value : value;
}

} // namespace detail

/* It converts to its value in constant expressions. */
struct constant_knob : klab_compiled_knob {
    constexpr constant_knob(const char *own_name, const char *expansion, int64_t preset, const char *tried)
        : klab_compiled_knob{own_name, detail::defined_value(own_name, expansion, preset), tried} {}

    constexpr operator int64_t() const {
        return value;
    }
};

} // namespace klab
#endif
