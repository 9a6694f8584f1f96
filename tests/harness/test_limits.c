/* What a problem needs of each ceiling, and the limit that follows. */
#include <math.h>

#include "harness/results/limits.h"
#include "tests/support/support.h"

static const char *needs_on(klab_backend backend, klab_work work, klab_traffic traffic) {
    KLAB_LOCAL_TEXT(text);
    assert_ok(klab_work_gather(&work));
    const klab_needs needs = klab_needs_of(&work, backend, traffic);
    klab_add_needs(text, &needs);
    return test_format("%s", text->str);
}

#define TRAFFIC_NEEDS(...) needs_on(KLAB_CUDA, (klab_work){0}, (klab_traffic){__VA_ARGS__})
#define WORK_NEEDS(backend, ...) needs_on(backend, (klab_work){__VA_ARGS__}, (klab_traffic){0})

static void the_direction_of_the_traffic_chooses_the_bandwidth(void **state) {
    (void)state;
    assert_string_equal(TRAFFIC_NEEDS(.read = 300, .written = 100), "copy=400 launch=1");
    assert_string_equal(TRAFFIC_NEEDS(.read = 400, .written = 100), "read=500 launch=1");
    assert_string_equal(TRAFFIC_NEEDS(.read = 100, .written = 400), "write=500 l2=500 launch=1");
    assert_string_equal(TRAFFIC_NEEDS(.read = 0), "launch=1");
    assert_string_equal(WORK_NEEDS(KLAB_CUDA, .bytes = 70), "read=70 launch=1");
    assert_string_equal(needs_on(KLAB_CUDA, (klab_work){.bytes = 40}, (klab_traffic){100, 100, 5, false}),
                        "copy=35 launch=1");
}

static void what_the_cache_can_hold_need_not_reach_memory(void **state) {
    (void)state;
    assert_string_equal(TRAFFIC_NEEDS(40, 40, .cache_bytes = 50), "copy=40 launch=1");
    assert_string_equal(TRAFFIC_NEEDS(80, 80, .cache_bytes = 50), "copy=110 launch=1");
    assert_string_equal(TRAFFIC_NEEDS(0, 40, .cache_bytes = 50), "l2=40 launch=1");
    assert_string_equal(TRAFFIC_NEEDS(20, 20, .cache_bytes = 50, .hot = true), "l2=40 launch=1");
    assert_string_equal(TRAFFIC_NEEDS(80, 80, .cache_bytes = 50, .hot = true), "copy=60 l2=160 launch=1");
}

static void flops_go_to_the_unit_of_their_precision(void **state) {
    (void)state;
    const char *const units[] = {
        [KLAB_F64] = "fp64",        [KLAB_F32] = "fp32",        [KLAB_F16] = "tensor_fp16", [KLAB_BF16] = "tensor_bf16",
        [KLAB_E4M3] = "tensor_fp8", [KLAB_E5M2] = "tensor_fp8", [KLAB_I8] = "tensor_int8",  [KLAB_U8] = "tensor_int8"};
    for (klab_type type = 0; type < KLAB_LENGTH(units); type++)
        assert_string_equal(WORK_NEEDS(KLAB_CUDA, .flops = 9, .precision = type),
                            test_format("%s=9 launch=1", units[type] ? units[type] : "fp32"));
    assert_string_equal(WORK_NEEDS(KLAB_CUDA, .flops = 1, .needs = {[KLAB_FP64] = 2, [KLAB_TENSOR_TF32] = 4}),
                        "fp64=3 tensor_tf32=4 launch=1");
    assert_string_equal(
        WORK_NEEDS(KLAB_CPU, .needs = {[KLAB_TENSOR_FP64] = 2, [KLAB_TENSOR_TF32] = 4, [KLAB_TENSOR_BF16] = 8}),
        "fp64=2 fp32=4 tensor_bf16=8 launch=1");

    klab_work work = {.flops = 1, .needs = {[KLAB_FP32] = 2, [KLAB_TENSOR_FP8] = 4, [KLAB_L2] = 8}};
    assert_ok(klab_work_gather(&work));
    assert_near(work.flops, 7, 0);
    assert_fails(klab_work_gather(&(klab_work){.needs[KLAB_L2] = NAN}), KLAB_INVALID, "needs of l2");
    assert_fails(klab_work_gather(&(klab_work){.needs[KLAB_FP32] = INFINITY}), KLAB_INVALID, "needs of fp32");
}

static void assert_limit(const klab_ceilings *ceilings, const klab_needs *needs, double ns, const char *set_by) {
    assert_near(klab_limit_of(ceilings, needs).ns, ns, 0);
    assert_string_equal(klab_limit_of(ceilings, needs).set_by, set_by);
}

static void the_limit_is_the_largest_quotient_and_at_least_a_launch(void **state) {
    (void)state;
    klab_ceilings ceilings = {0};
    klab_needs needs = {{[KLAB_CEILING_LAUNCH] = 1}};
    assert_true(isnan(klab_limit_of(&ceilings, &needs).ns));
    needs.of[KLAB_CEILING_COPY] = 1000;
    needs.of[KLAB_CEILING_TENSOR_BF16] = 4000;
    klab_ceilings_note(&ceilings, "ceiling_copy", 1, 1, 1);
    klab_ceilings_note(&ceilings, "ceiling_copy", 1, 2, 2);
    klab_ceilings_note(&ceilings, "ceiling_copy", 1, NAN, NAN);
    klab_ceilings_note(&ceilings, "ceiling_copy", 1, 0, 0);
    klab_ceilings_note(&ceilings, "copy", 9, 1, 1);
    klab_ceilings_note(&ceilings, "ceiling_fp32", 1, 1, 1);
    assert_true(isnan(klab_limit_of(&ceilings, &needs).ns));
    klab_ceilings_note(&ceilings, "ceiling_tensor_bf16", 8, 1, 1);
    assert_limit(&ceilings, &needs, 1000, "copy");
    needs.of[KLAB_CEILING_FP32] = 1500;
    assert_limit(&ceilings, &needs, 1500, "fp32");
    needs.of[KLAB_CEILING_TENSOR_BF16] = 16000;
    assert_limit(&ceilings, &needs, 2000, "tensor_bf16");
    klab_ceilings_note(&ceilings, "ceiling_launch", 1, 3000, 2500);
    klab_ceilings_note(&ceilings, "ceiling_launch", 200, 300000, 290000);
    assert_limit(&ceilings, &needs, 2500, "launch");
}

/* Two streams, each of which may be a whole buffer. */
static void a_stream_of_any_length_finds_its_ceilings_measured(void **state) {
    (void)state;
    static klab_layout layout;
    for (uint64_t trial = 0; trial < 4000; trial++) {
        const uint64_t random = klab_random(1, trial);
        layout.count = 0;
        klab_buffer *in = klab_declare(&layout.work, "in", KLAB_IN, KLAB_BYTES, random % 256);
        klab_buffer *out = klab_declare(&layout.work, "out", KLAB_OUT, KLAB_BYTES, (random >> 8) % 256);
        in->length = trial & 1 ? in : NULL;
        out->length = trial & 2 ? out : NULL;
        const klab_traffic traffic = {(double)(in->length ? (random >> 16) % (in->count + 1) : in->count),
                                      (double)(out->length ? (random >> 32) % (out->count + 1) : out->count),
                                      (double)(random >> 56), trial & 4};
        const klab_needs needs = klab_needs_of(&layout.work, KLAB_CUDA, traffic);
        const unsigned possible = klab_possible_needs(&layout, KLAB_CUDA, traffic.hot);
        for (klab_ceiling ceiling = 0; ceiling < KLAB_CEILING_COUNT; ceiling++)
            require(needs.of[ceiling] == 0 || possible >> ceiling & 1, "trial %d lacks %s", (int)trial,
                    klab_ceiling_name(ceiling));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(the_direction_of_the_traffic_chooses_the_bandwidth),
        scratch_test(what_the_cache_can_hold_need_not_reach_memory),
        scratch_test(flops_go_to_the_unit_of_their_precision),
        scratch_test(the_limit_is_the_largest_quotient_and_at_least_a_launch),
        scratch_test(a_stream_of_any_length_finds_its_ceilings_measured),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
