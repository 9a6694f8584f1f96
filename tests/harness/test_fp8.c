/* All 256 codes of each FP8 type: reading, rounding, filling, poisons, and comparing on each back end. */
#include "harness/check/compare.h"
#include "harness/check/poison.h"
#include "tests/support/support.h"

enum { CODES = 256, SIGN = 0x80 };

static klab_platform platform;

/* From the formats' definitions. */
typedef struct format {
    klab_type type;
    int fraction_bits, bias;
    unsigned largest_code;
    double largest, least_normal;
} format;

static const format FORMATS[] = {{KLAB_E4M3, 3, 7, 0x7e, 448, 0x1p-6}, {KLAB_E5M2, 2, 15, 0x7b, 57344, 0x1p-14}};
#define FOR_EACH_FORMAT for (const format *f = FORMATS; f < FORMATS + KLAB_LENGTH(FORMATS); f++)

static double meaning_of(const format *f, unsigned code) {
    const unsigned magnitude = code % SIGN, exponent = magnitude >> f->fraction_bits;
    const double steps = 1 << f->fraction_bits, sign = code & SIGN ? -1 : 1;
    if (magnitude > f->largest_code)
        return f->type == KLAB_E5M2 && magnitude == 0x7c ? sign * INFINITY : NAN;
    return sign * ((exponent > 0) + fmod(magnitude, steps) / steps) * pow(2, fmax(exponent, 1) - f->bias);
}

static double get(const format *f, unsigned code) {
    return klab_get(f->type, &(uint8_t){(uint8_t)code}, 0);
}

static unsigned code_of(const format *f, double value) {
    uint8_t codes[3] = {0xaa, 0, 0xaa};
    klab_set(f->type, codes, 1, value);
    assert_true(codes[0] == 0xaa && codes[2] == 0xaa);
    return codes[1];
}

static void every_code_has_its_value_and_comes_back(void **state) {
    (void)state;
    FOR_EACH_FORMAT {
        assert_near(get(f, f->largest_code), f->largest, 0);
        for (unsigned code = 0; code < CODES; code++) {
            const double value = meaning_of(f, code);
            if (isnan(value))
                assert_true(isnan(get(f, code)) && isnan(get(f, code_of(f, value))));
            else
                assert_true(get(f, code) == value && code_of(f, get(f, code)) == code);
        }
    }
}

static void values_round_to_the_nearest_even_code_and_saturate(void **state) {
    (void)state;
    FOR_EACH_FORMAT {
        for (unsigned sign = 0; sign <= SIGN; sign += SIGN) {
            for (unsigned code = sign; code < sign + f->largest_code; code++) {
                const double middle = (meaning_of(f, code) + meaning_of(f, code + 1)) / 2;
                assert_int_equal(code_of(f, middle * (1 - 1e-15)), code);
                assert_int_equal(code_of(f, middle), code + code % 2);
                assert_int_equal(code_of(f, middle * (1 + 1e-15)), code + 1);
            }
            assert_int_equal(code_of(f, (sign ? -1.2 : 1.2) * f->largest), sign + f->largest_code);
            assert_int_equal(code_of(f, sign ? -1e300 : 1e300), sign + f->largest_code);
            assert_int_equal(code_of(f, sign ? -1e-300 : 1e-300), sign);
        }
    }
    assert_near(get(FORMATS, code_of(FORMATS, -INFINITY)), -448, 0);
}

static void a_fill_has_every_value_of_its_range_and_no_other(void **state) {
    (void)state;
    static const double RANGES[][2] = {{1, 2}, {0.26, 3.1}, {-3, -0.5}, {400, 1e5}};
    enum { COUNT = 20000 };
    uint8_t *codes = test_memory(COUNT);
    FOR_EACH_FORMAT {
        for (size_t i = 0; i < KLAB_LENGTH(RANGES); i++) {
            klab_fill_uniform(f->type, codes, COUNT, RANGES[i][0], RANGES[i][1], i);
            for (unsigned code = 0; code < CODES; code++)
                assert_int_equal(memchr(codes, (int)code, COUNT) != NULL,
                                 get(f, code) >= RANGES[i][0] && get(f, code) < RANGES[i][1]);
        }
    }
}

static double poison_of(const format *f, klab_poison poison, size_t place) {
    return get(f, (unsigned)(klab_poison_pattern(poison, f->type, place) >> 56));
}

static void poisons_are_what_they_are_called(void **state) {
    (void)state;
    FOR_EACH_FORMAT {
        assert_true(isnan(poison_of(f, KLAB_POISON_NAN, 0)));
        assert_near(poison_of(f, KLAB_POISON_HIGHEST, 0), f->largest, 0);
        assert_near(poison_of(f, KLAB_POISON_LOWEST, 0), -f->largest, 0);
        assert_near(poison_of(f, KLAB_POISON_ZERO, 0), 0, 0);
        assert_near(poison_of(f, KLAB_POISON_TINY, 0), f->least_normal, 0);
        assert_near(poison_of(f, KLAB_POISON_TINY_NEGATIVE, 0), -f->least_normal, 0);
        for (size_t place = 0; place < KLAB_MAX_REGIONS; place++) {
            const double value = poison_of(f, KLAB_POISON_ORDINARY, place);
            assert_true(value > f->least_normal && value < f->largest);
            assert_true(value != poison_of(f, KLAB_POISON_ORDINARY, place + 1));
        }
    }
}

static double error_of(const format *f, klab_tolerance_kind kind, unsigned got, unsigned want) {
    const double a = meaning_of(f, got), b = meaning_of(f, want);
    if (a == b || !isfinite(a - b))
        return a == b ? 0 : INFINITY;
    if (kind == KLAB_ULPS)
        return fabs(copysign(got % SIGN, a) - copysign(want % SIGN, b));
    return fabs(a - b) / (kind == KLAB_RELATIVE ? fmax(fabs(b), 0.5) : kind == KLAB_ATOL_RTOL ? 2 + fabs(b) / 2 : 1);
}

static void every_pair_of_codes_is_compared(void **state) {
    (void)state;
    static const klab_tolerance TOLERANCES[] = {{KLAB_EXACT, 0, 0},
                                                {KLAB_ABSOLUTE, 3, 0},
                                                {KLAB_RELATIVE, 0.25, 0.5},
                                                {KLAB_ULPS, 2, 0},
                                                {KLAB_ATOL_RTOL, 2, 0.5}};
    uint8_t all[CODES];
    for (unsigned code = 0; code < CODES; code++)
        all[code] = (uint8_t)code;
    const uint8_t *got = on_backend(all, sizeof all);
    assert_ok(platform.calls->wait_all(&platform));
    FOR_EACH_FORMAT {
        for (size_t turn = 0; turn < CODES * KLAB_LENGTH(TOLERANCES); turn++) {
            const klab_tolerance tolerance = TOLERANCES[turn / CODES];
            const unsigned want = turn % CODES;
            klab_comparison comparison = {f->type, tolerance, got, NULL, want * UINT64_C(0x0101010101010101), CODES};
            klab_difference found;
            size_t mismatches = 0;
            double worst = 0;
            for (unsigned code = 0; code < CODES; code++) {
                mismatches += error_of(f, tolerance.kind, code, want) > klab_tolerance_bound(tolerance);
                worst = code <= f->largest_code ? fmax(worst, error_of(f, tolerance.kind, code, want)) : worst;
            }
            assert_ok(klab_compare_now(&platform, &comparison, &found));
            assert_int_equal(found.mismatches, mismatches);
            comparison.count = f->largest_code + 1; /* Without NaN, and with a tail that is no whole vector. */
            assert_ok(klab_compare_now(&platform, &comparison, &found));
            assert_true(found.worst == worst);
        }
    }
}

int main(int argc, char **argv) {
    choose_backend(argc, argv);
    if (klab_failed(klab_platform_open(&platform, test_backend(), 0)))
        return 1;
    const struct CMUnitTest tests[] = {
        scratch_test(every_code_has_its_value_and_comes_back),
        scratch_test(values_round_to_the_nearest_even_code_and_saturate),
        scratch_test(a_fill_has_every_value_of_its_range_and_no_other),
        scratch_test(poisons_are_what_they_are_called),
        scratch_test(every_pair_of_codes_is_compared),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    klab_platform_close(&platform);
    return failures;
}
