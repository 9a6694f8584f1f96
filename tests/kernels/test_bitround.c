/* Bitround, through its public interface, against the hardware's own rounding and the edges of the format. */
#include <math.h>

#include <klab/bitround.h>
#include <klab/klab.h>

#include "tests/support/families.h"

static void *rounded(const void *values, klab_bitround_problem problem, const klab_options *options, bool in_place) {
    const size_t bytes = problem.n * sizeof(double);
    double *in = in_place ? on_backend(values, bytes) : misaligned(values, problem.n);
    double *out = in_place ? in : on_backend(NULL, bytes);
    void *result = test_memory(bytes);
    klab_bitround *rounder = NULL;
    assert_ok(klab_bitround_open(&rounder, &problem, options));
    assert_ok(klab_bitround_run(rounder, in, out, NULL));
    fetch(result, out, bytes);
    klab_bitround_close(rounder);
    return result;
}

static void agree_with_floating_point(const klab_options *options) {
    enum { COUNT = 2001 };
    double values[COUNT];
    klab_fill_uniform(KLAB_F64, values, COUNT, -1000, 1000, 1);
    for (size_t i = 0; i < 64; i++)
        values[i] = 64 + (double)i; /* Ties, at 1 to 5 bits. */
    for (int bits = 1; bits <= 52; bits++) {
        const double *cut = rounded(values, (klab_bitround_problem){.n = COUNT, .bits = bits}, options, bits % 2);
        const double *nearest =
            rounded(values, (klab_bitround_problem){.n = COUNT, .bits = bits, .mode = KLAB_BITROUND_NEAREST}, options,
                    bits % 2);
        for (size_t i = 0; i < COUNT; i++) {
            const int shift = bits - ilogb(values[i]);
            assert_near(cut[i], ldexp(trunc(ldexp(values[i], shift)), -shift), 0);
            assert_near(nearest[i], ldexp(nearbyint(ldexp(values[i], shift)), -shift), 0);
        }
    }
}

static void both_modes_agree_with_floating_point_rounding(void **state) {
    (void)state;
    for_each_variant(klab_bitround_variants, agree_with_floating_point);
}

static void keep_the_edges(const klab_options *options) {
    /* A value, then what 4 bits make of it, truncating and rounding. */
    static const uint64_t CASES[][3] = {
        {0x7ff0000000000001, 0x7ff0000000000001, 0x7ff0000000000001}, /* A NaN that masking makes infinite. */
        {0xffffffffffffffff, 0xffffffffffffffff, 0xffffffffffffffff}, /* A NaN that a carry makes zero. */
        {0xfff0000000000000, 0xfff0000000000000, 0xfff0000000000000}, /* Infinity. */
        {0x7fefffffffffffff, 0x7fef000000000000, 0x7ff0000000000000}, /* The largest finite value. */
        {0x8000000000000000, 0x8000000000000000, 0x8000000000000000}, /* Minus zero. */
        {0x000fffffffffffff, 0x000f000000000000, 0x0010000000000000}, /* The largest subnormal. */
        {0x3ff0800000000000, 0x3ff0000000000000, 0x3ff0000000000000}, /* A tie above an even bit. */
        {0x3ff1800000000000, 0x3ff1000000000000, 0x3ff2000000000000}, /* A tie above an odd one. */
    };
    uint64_t values[KLAB_LENGTH(CASES)];
    for (size_t i = 0; i < KLAB_LENGTH(CASES); i++)
        values[i] = CASES[i][0];
    for (klab_bitround_mode mode = KLAB_BITROUND_TRUNCATE; mode <= KLAB_BITROUND_NEAREST; mode++) {
        const uint64_t *got =
            rounded(values, (klab_bitround_problem){.n = KLAB_LENGTH(CASES), .bits = 4, .mode = mode}, options, true);
        for (size_t i = 0; i < KLAB_LENGTH(CASES); i++)
            assert_int_equal(got[i], CASES[i][1 + mode]);
    }
    /* With no mantissa left, a tie goes to the even exponent field. */
    const klab_bitround_problem none = {.n = 3, .bits = 0, .mode = KLAB_BITROUND_NEAREST};
    assert_all_near(rounded((double[]){1.5, 3, -1.4}, none, options, true), ((double[]){2, 2, -1}), 3, 0);
}

static void nans_infinities_and_ties_are_kept_right(void **state) {
    (void)state;
    for_each_variant(klab_bitround_variants, keep_the_edges);
}

int main(int argc, char **argv) {
    choose_backend(argc, argv);
    const struct CMUnitTest tests[] = {scratch_test(both_modes_agree_with_floating_point_rounding),
                                       scratch_test(nans_infinities_and_ties_are_kept_right)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
