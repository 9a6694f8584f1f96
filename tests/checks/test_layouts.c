/* The table of element types, and the shapes of buffers. */
#include "harness/cases/elements.h"
#include "harness/cases/layout.h"
#include "harness/check/poison.h"
#include "harness/platform/regions.h"
#include "tests/support/support.h"

#define LIST_TYPE(type, ...) type,
static const klab_type TYPES[] = {KLAB_ELEMENT_TYPES(LIST_TYPE)};

static void every_poison_repeats_with_each_element(void **state) {
    (void)state;
    for (const klab_type *type = TYPES; type < TYPES + KLAB_LENGTH(TYPES); type++) {
        const size_t last = 8 / klab_type_width(*type) - 1;
        assert_int_equal(klab_type_width(klab_type_bits(*type)), klab_type_width(*type));
        assert_true(klab_type_is_unsigned(klab_type_bits(*type)));
        for (size_t place = 0; place < KLAB_MAX_REGIONS; place++) {
            const uint64_t pattern = klab_poison_pattern(KLAB_POISON_ORDINARY, *type, place);
            const double value = klab_get(*type, &pattern, 0);
            const bool is_ordinary = klab_type_is_fp8(*type) ? value > 0 && value < 400 : value >= 1 && value < 100;
            require(is_ordinary && value == klab_get(*type, &pattern, last), "%s has %g at place %zu",
                    klab_facts_of(*type).name, value, place);
        }
    }
}

/* The two 8-bit floats of the Open Compute Project, which the table does not list. */
static void a_float_is_read_and_rounded_by_its_layout_alone(void **state) {
    (void)state;
    const struct {
        klab_type_facts facts;
        double largest, least;
        int nans;
    } floats[] = {{{"E4M3", 1, KLAB_FINITE_FLOAT, 3}, 448, 0x1p-9, 2}, {{"E5M2", 1, KLAB_FLOAT, 2}, 57344, 0x1p-16, 6}};
    for (size_t i = 0; i < KLAB_LENGTH(floats); i++) {
        const klab_type_facts facts = floats[i].facts;
        assert_near(klab_float_value(facts, klab_largest_float_bits(facts)), floats[i].largest, 0);
        assert_near(klab_float_value(facts, 0x81), -floats[i].least, 0);
        int nans = 0;
        for (uint64_t bits = 0; bits < 256; bits++) {
            const double value = klab_float_value(facts, bits);
            const uint64_t back = klab_narrow_float_bits(facts, value);
            assert_true(isnan(value) ? isnan(klab_float_value(facts, back)) : back == bits);
            nans += isnan(value) != 0;
        }
        assert_int_equal(nans, floats[i].nans);
    }
}

static klab_status describe(const void *problem, klab_work *work) {
    *klab_declare(work, "y", KLAB_OUT, KLAB_F32, 0) = *(const klab_buffer *)problem;
    return klab_ok();
}

static klab_status declare(klab_buffer buffer) {
    static klab_layout layout;
    const klab_entry entry = {.spec.describe = describe};
    buffer.name = "y";
    return klab_layout_describe(&layout, &(klab_problem){.entry = &entry, .data = &buffer});
}

static void a_shape_must_match_the_count(void **state) {
    (void)state;
    assert_ok(declare((klab_buffer){.count = 24, .rank = 3, .shape = {2, 3, 4}}));
    assert_ok(declare((klab_buffer){.count = 0, .rank = 2, .shape = {5, 0}}));
    assert_fails(declare((klab_buffer){.count = 25, .rank = 3, .shape = {2, 3, 4}}), KLAB_INVALID,
                 "y has 25 elements, which is not the product of its shape, 2 x 3 x 4");
    assert_fails(declare((klab_buffer){.count = 0, .rank = 2, .shape = {(size_t)1 << 32, (size_t)1 << 32}}),
                 KLAB_INVALID, "not the product");
    assert_fails(declare((klab_buffer){.count = 6, .shape = {2, 3}}), KLAB_INVALID, "a shape but no rank");
    assert_fails(declare((klab_buffer){.count = 1, .rank = KLAB_MAX_RANK + 1}), KLAB_INVALID, "the limit is 8");
    assert_fails(declare((klab_buffer){.count = 1, .type = (klab_type)99}), KLAB_INVALID, "no valid role or type");
}

static void an_element_is_named_by_the_shape(void **state) {
    (void)state;
    const klab_buffer cube = {.name = "y", .count = 24, .rank = 3, .shape = {2, 3, 4}};
    KLAB_LOCAL_TEXT(names);
    klab_add_element_name(names, &cube, 23);
    klab_add_element_name(names, &cube, 24);
    klab_add_element_name(names, &cube, -1);
    klab_add_element_name(names, &(klab_buffer){.name = "flat", .count = 24}, 23);
    klab_add_element_name(names, &(klab_buffer){.name = "empty", .rank = 2, .shape = {0, 3}}, 1);
    assert_string_equal(names->str, "y[1, 2, 3]y[2, 0, 0]y[0, 0, -1]flat[23]empty[1]");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_poison_repeats_with_each_element),
                                       cmocka_unit_test(a_float_is_read_and_rounded_by_its_layout_alone),
                                       cmocka_unit_test(a_shape_must_match_the_count),
                                       cmocka_unit_test(an_element_is_named_by_the_shape)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
