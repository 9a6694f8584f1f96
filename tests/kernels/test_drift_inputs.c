/* What the drift library refuses, and the benchmark on a user's table. */
#include "tests/support/drift_movies.h"
#include "tests/support/families.h"
#include "tests/support/results.h"

static klab_status try_to_open(const movie *m, const klab_options *options) {
    const klab_options plain = {.backend = test_backend()};
    klab_drift *drift = NULL;
    const klab_status status =
        klab_drift_open(&drift, &m->problem, m->coordinates, m->segment_of, m->pair_list, options ? options : &plain);
    assert_true(klab_failed(status) == !drift);
    klab_drift_close(drift);
    return status;
}

static void bad_inputs_with(const klab_options *options) {
    movie m = clustered_movie(100, 1, 2, 4);
    list_pairs_within(&m, 300);
    m.pair_list[2 * 17 + 1] = 100;
    assert_fails(try_to_open(&m, options), KLAB_INVALID, "pair 17 names a point that is not there");
    m.pair_list[2 * 17 + 1] = 99;
    m.segment_of[3] = 4;
    assert_fails(try_to_open(&m, options), KLAB_INVALID, "point 3 is in segment 4");
    m.segment_of[3] = 0;
    m.coordinates[105] = NAN;
    assert_fails(try_to_open(&m, options), KLAB_INVALID, "y coordinate of point 5");
    m.coordinates[105] = -NAN;
    assert_fails(try_to_open(&m, options), KLAB_INVALID, "y coordinate of point 5");
    m.coordinates[105] = -2e18F;
    assert_fails(try_to_open(&m, options), KLAB_INVALID, "y coordinate of point 5");
    m.coordinates[105] = 0;
    m.problem.memory_limit = 10000;
    assert_fails(try_to_open(&m, options), KLAB_NO_MEMORY, "4950 listed pairs");
    m.problem.memory_limit = 0;

    double cost = 0;
    klab_drift *drift = open_movie(&m, options);
    const double scales[] = {0, -1, NAN, INFINITY};
    for (size_t i = 0; i < KLAB_LENGTH(scales); i++)
        assert_fails(klab_drift_evaluate(drift, m.correction, scales[i], &cost, NULL), KLAB_INVALID, "scale");
    assert_fails(klab_drift_evaluate(drift, m.correction, 1, NULL, NULL), KLAB_INVALID, "NULL");
    assert_fails(klab_drift_evaluate(drift, m.correction, 1, &cost, m.correction), KLAB_INVALID, "twice");
    m.correction[6] = INFINITY;
    assert_fails(klab_drift_evaluate(drift, m.correction, 1, &cost, NULL), KLAB_INVALID, "y correction of segment 2");
    klab_drift_close(drift);
}

static void bad_inputs(void **state) {
    (void)state;
    for_each_variant(klab_drift_variants, bad_inputs_with);
    const movie good = clustered_movie(100, 1, 2, 4);
    movie m = good;
    m.problem.dims = 4;
    assert_fails(try_to_open(&m, NULL), KLAB_INVALID, "dims must be 2 or 3");
    m = good;
    m.problem.segments = 0;
    assert_fails(try_to_open(&m, NULL), KLAB_INVALID, "segments");
    m = good;
    m.problem.pairs = 5;
    assert_fails(try_to_open(&m, NULL), KLAB_INVALID, "list of 5 pairs is NULL");
    m.problem.radius = 300;
    assert_fails(try_to_open(&m, NULL), KLAB_INVALID, "not both");
    m = good;
    m.problem.radius = -1;
    assert_fails(try_to_open(&m, NULL), KLAB_INVALID, "radius");
    assert_fails(klab_drift_evaluate(NULL, m.correction, 1, &(double){0}, NULL), KLAB_INVALID, "not open");
}

static void too_many_pairs(void **state) {
    (void)state;
    movie m = empty_movie(3000, 2, 4);
    m.problem.radius = 1;
    m.problem.memory_limit = 1 << 20;
    assert_fails(try_to_open(&m, NULL), KLAB_NO_MEMORY, "4498500 pairs lie within 1 of each other");
    assert_fails(try_to_open(&m, NULL), KLAB_NO_MEMORY, "use a smaller radius");

    /* These would take minutes to count, and 60 GB to hold. */
    m = empty_movie(500000, 2, 4);
    m.problem.radius = 1;
    m.problem.memory_limit = (size_t)1 << 30;
    assert_fails(try_to_open(&m, NULL), KLAB_NO_MEMORY, "about 1.3e+11 pairs");
}

static double items_of_run(const char *pairs, const char *folder) {
    expect_exit(0, in_build("klab"), "run", "drift", "-q", "--backend", klab_backend_name(test_backend()),
                "--suite=quick", "-adata=my table.csv", pairs, "--max-time=0.01", "--out", folder);
    KLAB_LOCAL_TABLE(table);
    assert_ok(klab_table_read(&table, test_format("%s/results.csv", folder)));
    assert_string_equal(klab_table_text(&table, table.rows - 1, "status"), "ok");
    return klab_table_number(&table, table.rows - 1, "items");
}

static void a_users_table_is_benchmarked(void **state) {
    (void)state;
    KLAB_LOCAL_TEXT(text);
    g_string_append(text, "frame;X [um];Y [um]\r\n");
    for (int i = 0; i < 100; i++)
        g_string_append_printf(text, "%d;%d,%03d;5,%03d\r\n", i, i % 2, i, i * 7 % 50);
    write_file("my table.csv", text->str, text->len);
    assert_near(items_of_run("-apairs=0", "whole"), 2450, 0);
    assert_near(items_of_run("-apairs=100", "cut"), 100, 0);
    assert_near(items_of_run("-apairs=1e5", "repeated"), 1e5, 0);
    write_file("my table.csv", "a,b\n1,2\n", 8);
    assert_contains(expect_exit(2, in_build("klab"), "check", "drift", "-adata=my table.csv").err, "my table.csv");
}

static void the_corrections_of_empty_segments_are_no_traffic(void **state) {
    (void)state;
    expect_exit(0, "env", "KLAB_CEILINGS=0", in_build("klab"), "run", "drift", BRIEFLY, "--variant=auto",
                "-adata=random", "-adims=2", "-apairs=1", "-asegments=2,1000", "--out=run");
    KLAB_LOCAL_TABLE(results);
    assert_ok(klab_table_read(&results, "run/results.csv"));
    assert_int_equal(results.rows, 2);
    /* Along each axis: two points' floats and corrections, and a double of the gradient for every segment. */
    assert_near(klab_table_number(&results, 0, "bytes"), 2 * (2 * 4 + 2 * 8 + 2 * 8), 0);
    assert_near(klab_table_number(&results, 1, "bytes"), 2 * (2 * 4 + 2 * 8 + 1000 * 8), 0);
}

int main(int argc, char **argv) {
    choose_backend(argc, argv);
    const struct CMUnitTest tests[] = {scratch_test(bad_inputs), scratch_test(too_many_pairs),
                                       scratch_test(a_users_table_is_benchmarked),
                                       scratch_test(the_corrections_of_empty_segments_are_no_traffic)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
