/* klab tune, end to end on the CPU, and the values that it tries. Nothing here depends on which is faster. */
#include <math.h>

#include "harness/cases/catalog.h"
#include "harness/tune/space.h"
#include "harness/tune/values.h"
#include "tests/support/results.h"

#define TUNE(status, ...) expect_exit(status, in_build("tests/occupancy/tunable"), "tune", "--quiet", __VA_ARGS__)

/* The search ends when all are tried. */
#define EXHAUSTIVELY "--budget", "1e6", "--out", "out"

static void wrong_and_crashed_candidates_never_win(void **state) {
    (void)state;
    const finished run = TUNE(1, "faulty", EXHAUSTIVELY);
    assert_contains(run.out, "winner   treacherous block=8 depth=3");
    assert_contains(run.out, "flags    --variant treacherous --block 8 --knob depth=3\n");
    assert_contains(run.out, "6 of 6 candidates, 4 wrong, 1 crashed");
    assert_contains(run.out, "crashed: faulty/n=100/cpu/treacherous/block=4/depth=2");
    assert_contains(run.out, "tunable run ");
    KLAB_LOCAL_TABLE(table);
    assert_ok(klab_table_read(&table, "out/tune.csv"));
    assert_int_equal(table.rows, 6);
    for (size_t row = 0; row < table.rows; row++) {
        const bool is_right = strcmp(klab_table_text(&table, row, "status"), "ok") == 0;
        assert_int_equal(klab_table_number(&table, row, "is_winner") == 1, is_right);
        assert_int_equal(!isnan(klab_table_number(&table, row, "median_ns")), is_right);
    }
}

static void the_flags_select_the_best_candidate(void **state) {
    (void)state;
    const finished run = TUNE(0, "sound", "--variant", "it's tiled", EXHAUSTIVELY);
    assert_contains(run.out, "default  auto, ");
    assert_contains(run.out, "5 of 5 candidates; 6 more cannot launch");
    KLAB_LOCAL_TABLE(table);
    assert_ok(klab_table_read(&table, "out/tune.csv"));
    assert_int_equal(count_rows(&table, "is_winner", "1"), 1);
    assert_int_equal(count_rows(&table, "stage", "confirmation"), 2);

    const char *flags = strstr(run.out, "--variant");
    require(flags, "%s", run.out);
    const char *command = test_format("\"$0\" check sound %.*s", (int)strcspn(flags, "\n"), flags);
    assert_contains(expect_exit(0, "/bin/sh", "-c", command, in_build("tests/occupancy/tunable")).out, "1 point: 1 ok");
}

static void several_problems_end_with_a_table(void **state) {
    (void)state;
    const finished run = TUNE(0, "sound", "-a", "n=10,20", "--block", "6", "--knob", "rows=7", "--knob", "depth=1",
                              "--budget", "0.001s", "--out", "out");
    assert_contains(run.out, "--block 6 --knob depth=1 --knob rows=7");
    assert_contains(run.out, " of 2 problems");
    KLAB_LOCAL_TABLE(table);
    assert_ok(klab_table_read(&table, "out/tune.csv"));
    assert_int_equal(table.rows, 4);
    assert_int_equal(count_rows(&table, "status", "ok"), 4);
}

static void bad_requests_are_explained(void **state) {
    (void)state;
    assert_contains(TUNE(2, "sound", "--budget", "0").err, "--budget takes a positive number");
    assert_contains(TUNE(2, "sound", "--knob", "dept=1").err, "did you mean depth");
    assert_contains(TUNE(2, "mistyped").err, "the .tuning of variant plain: 'deep=1,2'");
    assert_contains(TUNE(2, "sound", "--variant", "it's tiled", "--block", "3").out, "takes even blocks");
    write_file("file", "", 0);
    assert_string_equal(TUNE(2, "sound", "--out", "file").out, "");
}

static void forty_knobs_are_tuned_and_printed_whole(void **state) {
    (void)state;
    const finished run = run_program(in_build("tests/occupancy/tunable"), "tune", "--quiet", "wide", "--budget", "0.5",
                                     "--out", "out", "--knob", "a_knob_with_a_rather_long_name_xa0=3,2", "--knob",
                                     "a_knob_with_a_rather_long_name_yd4=3");
    assert_int_equal(run.status, 1); /* The first candidate is wrong. */
    KLAB_LOCAL_TABLE(table);
    assert_ok(klab_table_read(&table, "out/tune.csv"));
    assert_in_range(table.rows, 4, KLAB_MOST_CANDIDATES);
    for (size_t row = 1; row < table.rows; row++)
        assert_true(
            g_str_has_suffix(klab_table_text(&table, row, "settings"), " a_knob_with_a_rather_long_name_yd4=3"));

    const char *flags = strstr(run.out, "--variant");
    require(flags, "%s", run.out);
    const char *command = test_format("\"$0\" check wide %.*s", (int)strcspn(flags, "\n"), flags);
    assert_contains(command, "--knob a_knob_with_a_rather_long_name_yd4=");
    assert_contains(expect_exit(0, "/bin/sh", "-c", command, in_build("tests/occupancy/tunable")).out, "1 point: 1 ok");
}

enum { MANY_KNOBS = 40 };

static int64_t best_value(size_t knob) {
    return 1 + (int64_t)(knob * 5 % 8);
}

/* Each knob adds its distance from its best value. */
static klab_status simulate(void *context, size_t candidate, klab_stage stage, klab_measurement *measurement) {
    (void)stage;
    const klab_config *config = &((klab_space *)context)->configs[candidate];
    *measurement = (klab_measurement){.time = config->point.block.x == 8 ? 100 : 110, .spent = 1};
    for (size_t i = 0; i < MANY_KNOBS; i++)
        measurement->time += fabs((double)(config->knobs[i] - best_value(i)));
    measurement->time *= 1000;
    return klab_ok();
}

/* As if the two never fitted in memory together, so that each is measured alone. */
static klab_status cannot_pair(void *context, const size_t *candidates, klab_pairs *pairs) {
    (void)context, (void)candidates;
    pairs->states[0] = pairs->states[1] = KLAB_POINT_LACKED_MEMORY;
    pairs->count = 0;
    return klab_ok();
}

static klab_status extend(klab_search *search) {
    klab_space *space = search->context;
    assert_ok(klab_space_extend(space));
    search->candidates = space->candidates;
    search->count = space->count;
    return klab_ok();
}

static klab_status do_nothing(const klab_call *call) {
    (void)call;
    return klab_ok();
}

static klab_status describe(const void *problem, klab_work *work) {
    (void)problem;
    klab_declare(work, "y", KLAB_OUT, KLAB_F64, 1);
    return klab_ok();
}

static void the_best_of_forty_knobs_is_found_in_few_steps(void **state) {
    (void)state;
    klab_variant variant = {.name = "wide", .backend = KLAB_CPU, .run = do_nothing, .blocks = "4,8"};
    for (size_t i = 0; i < MANY_KNOBS; i++)
        variant.knobs[i] = (klab_knob){test_format("k%zu", i), 1, 1, 8, NULL};
    const klab_case wide = {.name = "wide", .describe = describe, .variants = KLAB_VARIANTS(&variant)};
    KLAB_SCOPED(klab_catalog_free) klab_catalog catalog = {0};
    KLAB_SCOPED(klab_selection_free) klab_selection all = klab_selection_new();
    KLAB_SCOPED(klab_schedule_free) klab_schedule schedule = {0};
    KLAB_SCOPED(klab_space_free) klab_space space = {0};
    klab_device device;
    klab_finding finding;
    assert_ok(klab_device_open(&device, KLAB_CPU, 0));
    assert_ok(klab_catalog_add(&catalog, KLAB_CASES(&wide), false));
    assert_ok(klab_schedule_build(&schedule, &catalog, &all, false, false));
    assert_ok(klab_space_build(&space, schedule.points, schedule.count, &all, &device));
    assert_ok(klab_search_run(
        &(klab_search){space.candidates, space.count, 1e9, simulate, cannot_pair, false, &space, extend, NULL},
        &finding));
    assert_true(finding.is_better);
    assert_int_equal(space.configs[finding.best].point.block.x, 8);
    for (size_t i = 0; i < MANY_KNOBS; i++)
        assert_int_equal(space.configs[finding.best].knobs[i], best_value(i));
    assert_in_range(space.count, MANY_KNOBS * 7,
                    2 * (1 + MANY_KNOBS * 7) + 1); /* One pass finds it; one confirms it. */
}

static const char *values_of(klab_knob knob) {
    KLAB_LOCAL_WORDS(settings);
    KLAB_SCOPED(klab_selection_free) klab_selection standard = klab_selection_new();
    assert_ok(klab_tuning_values(&(klab_variant){.knobs = {knob}}, &standard, 1, true, settings));
    return test_format("%s", klab_word(settings, 0));
}

static void a_knobs_range_is_spread_over(void **state) {
    (void)state;
    assert_string_equal(values_of((klab_knob){"k", 0, 2, 5, NULL}), "k=0,2,3,4,5");
    assert_string_equal(values_of((klab_knob){"k", 0, -1, 1, NULL}), "k=0,-1,1");
    assert_string_equal(values_of((klab_knob){"k", 5, 1, 30, NULL}), "k=5,1,2,3,4,6,8,12,16,24,30");
    assert_string_equal(values_of((klab_knob){"k", 0, 8, 5000, NULL}),
                        "k=0,8,16,32,64,128,256,512,1024,2048,4096,5000");
    assert_string_equal(values_of((klab_knob){"k", 16, 0, 0, NULL}), "k=16,2,3,4,6,8,12,16,24,32,48,64,96,128");
}

static void a_vast_space_is_thinned(void **state) {
    (void)state;
    klab_variant variant = {0};
    const char *const names[] = {"a", "b", "c", "d", "e", "f"};
    for (size_t i = 0; i < KLAB_LENGTH(names); i++)
        variant.knobs[i] = (klab_knob){names[i], 0, 1, 1 << 30, NULL};
    KLAB_LOCAL_WORDS(settings);
    KLAB_SCOPED(klab_selection_free) klab_selection standard = klab_selection_new();
    assert_ok(klab_tuning_values(&variant, &standard, 4, true, settings));
    size_t product = 4;
    for (size_t i = 0; i < settings->len; i++) {
        KLAB_LOCAL_WORDS(values);
        klab_words_split(values, klab_word(settings, i), ',');
        assert_string_equal(klab_word(values, values->len - 1), "1073741824");
        product *= values->len;
    }
    assert_in_range(product, KLAB_MOST_CANDIDATES / 2, KLAB_MOST_CANDIDATES);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(wrong_and_crashed_candidates_never_win),
        scratch_test(the_flags_select_the_best_candidate),
        scratch_test(several_problems_end_with_a_table),
        scratch_test(bad_requests_are_explained),
        scratch_test(a_knobs_range_is_spread_over),
        scratch_test(a_vast_space_is_thinned),
        scratch_test(forty_knobs_are_tuned_and_printed_whole),
        scratch_test(the_best_of_forty_knobs_is_found_in_few_steps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
