/* What `auto` picks on the CPU, on either side of each threshold. Plans are pure, so no machine is needed. */
#include <string.h>

#include <klab/bitround.h>
#include <klab/elastic.h>
#include <klab/gfc.h>
#include <klab/lorenz96.h>
#include <klab/wave.h>

#include "base/device/planning.h"
#include "tests/support/support.h"

static const klab_device TWO_CORES = {.backend = KLAB_CPU, .processors = 2, .cache_bytes = 32 << 20};

static const char *choice(const klab_variant *const *variants, const void *problem) {
    while ((*variants)->backend != KLAB_CPU || strcmp((*variants)->name, "auto") != 0)
        variants++;
    klab_call call = {.variant = *variants, .device = &TWO_CORES, .problem = problem};
    klab_plan plan;
    assert_ok(klab_call_plan(&call, &plan));
    return test_format("%.*s", (int)strcspn(plan.chosen, " "), plan.chosen);
}

static const char *wave_choice(size_t nx, size_t ny, size_t steps) {
    return choice(klab_wave_variants, &(klab_wave_problem){.nx = nx, .ny = ny, .steps = steps});
}

static void wave(void **state) {
    (void)state;
    assert_string_equal(wave_choice(3, 37, 48), "baseline");
    assert_string_equal(wave_choice(3, 100000, 48), "rows"); /* For its threads. */
    assert_string_equal(wave_choice(17, 17, 48), "rows");
    assert_string_equal(wave_choice(1000, 1000, 2), "rows");
    assert_string_equal(wave_choice(255, 255, 4), "rows");
    assert_string_equal(wave_choice(2048, 2048, 4), "wavefront");
    assert_string_equal(wave_choice(64, 64, 48), "wavefront");
}

static void elastic(void **state) {
    (void)state;
    klab_elastic_problem problem = {.nx = 3, .ny = 37, .steps = 24, .dt = 0.1};
    assert_string_equal(choice(klab_elastic_stress_variants, &problem), "baseline");
    assert_string_equal(choice(klab_elastic_step_variants, &problem), "baseline");
    assert_string_equal(choice(klab_elastic_displacement_variants, &problem), "baseline");
    problem.nx = 17;
    assert_string_equal(choice(klab_elastic_displacement_variants, &problem), "rows");
    assert_string_equal(choice(klab_elastic_stress_variants, &problem), "rows");
    assert_string_equal(choice(klab_elastic_step_variants, &problem), "wavefront");
    /* The reference would step the whole grid for a range of rows. */
    problem = (klab_elastic_problem){.nx = 3, .ny = 37, .dt = 0.1, .first_row = 10, .row_count = 2};
    assert_string_equal(choice(klab_elastic_step_variants, &problem), "wavefront");
}

static void lorenz96(void **state) {
    (void)state;
    klab_lorenz96_problem problem = {.k = 4};
    assert_string_equal(choice(klab_lorenz96_tendency_variants, &problem), "baseline");
    assert_string_equal(choice(klab_lorenz96_step_variants, &problem), "baseline");
    problem.members = 63;
    assert_string_equal(choice(klab_lorenz96_tendency_variants, &problem), "vectors");
    assert_string_equal(choice(klab_lorenz96_step_variants, &problem), "lanes");
}

static void gfc(void **state) {
    (void)state;
    for (int decodes = 0; decodes < 2; decodes++) {
        const klab_variant *const *variants = decodes ? klab_gfc_decompress_variants : klab_gfc_compress_variants;
        assert_string_equal(choice(variants, &(klab_gfc_problem){.n = 1, .chunks = 1}), "baseline");
        assert_string_equal(choice(variants, &(klab_gfc_problem){.n = 1, .chunks = 504}), "words");
        assert_string_equal(choice(variants, &(klab_gfc_problem){.n = 1001, .chunks = 1}), "words");
    }
}

static void bitround(void **state) {
    (void)state;
    assert_string_equal(choice(klab_bitround_variants, &(klab_bitround_problem){.n = 3}), "baseline");
    assert_string_equal(choice(klab_bitround_variants, &(klab_bitround_problem){.n = 4}), "vectors");
}

static int64_t depth_on(int threads, size_t nx, size_t ny) {
    const klab_device cpu = {.backend = KLAB_CPU, .processors = threads, .cache_bytes = 32 << 20};
    const klab_wave_problem problem = {.nx = nx, .ny = ny, .steps = 1000};
    const klab_variant *const *variant = klab_wave_variants;
    while (strcmp((*variant)->name, "wavefront") != 0)
        variant++;
    klab_call call = {.variant = *variant, .device = &cpu, .problem = &problem};
    klab_plan plan;
    assert_ok(klab_call_plan(&call, &plan));
    return call.knobs[klab_variant_find_knob(*variant, "depth")];
}

static void a_pass_is_shortened_only_to_give_each_thread_a_tile(void **state) {
    (void)state;
    assert_int_equal(depth_on(2, 128, 128), 27);
    assert_int_equal(depth_on(16, 128, 128), 8);
    assert_int_equal(depth_on(16, 256, 256), 16);
    assert_int_equal(depth_on(16, 100000, 37), 27);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(wave), scratch_test(elastic),  scratch_test(lorenz96),
        scratch_test(gfc),  scratch_test(bitround), scratch_test(a_pass_is_shortened_only_to_give_each_thread_a_tile)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
