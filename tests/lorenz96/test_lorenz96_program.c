/* klab-lorenz96's numbers, on either back end. */
#include <math.h>

#include <klab/lorenz96.h>

#include "tests/lorenz96/runs.h"

/* A performance file without its times, each of which must be a plain number above zero. */
static const char *without_times(const char *text) {
    char *kept = test_memory(strlen(text) + 1);
    char *end = kept;
    for (const char *unit = NULL; (unit = strstr(text, " ms")); text = unit + 3) {
        const char *number = (const char *)memrchr(text, '=', (size_t)(unit - text)) + 2;
        assert_ptr_equal(number + strspn(number, "0123456789."), unit);
        assert_true(strtod(number, NULL) > 0);
        end = mempcpy(end, text, (size_t)(number - text));
    }
    memcpy(end, text, strlen(text) + 1);
    return kept;
}

static const char *golden(const char *name, const char *file) {
    return in_source(test_format("tests/golden/lorenz96/%s/%s", name, file));
}

static void it_matches_the_original(void **state) {
    (void)state;
    const char *const names[] = {"plain", "zfp-online", "bitround-online", "zfp-output"};
    for (size_t i = 0; i < KLAB_LENGTH(names); i++) {
        const finished run = run_lorenz(0, read_file(golden(names[i], "args"), NULL));
        for (int member = 0; member < 3; member++) {
            const char *file = test_format("state_%d", member);
            size_t bytes = 0;
            read_file(golden(names[i], file), &bytes);
            const size_t count = bytes / sizeof(double);
            assert_all_near(read_rows(file, count, 1), read_rows(golden(names[i], file), count, 1), count, 1e-10);
        }
        assert_string_equal(run.out, read_file(golden(names[i], "stdout"), NULL));
        assert_string_equal(read_file("config.json", NULL), read_file(golden(names[i], "config.json"), NULL));
        assert_string_equal(without_times(read_file("performance", NULL)),
                            without_times(read_file(golden(names[i], "performance"), NULL)));
    }
}

static void it_reproduces_the_published_run(void **state) {
    (void)state;
    const double published[] = {4.25, 7.75, -0.75, -5.25, -1.5, 3.5, 9.5, 0.5, 2.25, 3.75, -0.75, 0.75};
    run_lorenz(0, "-t 1 -k 100 -e 1 -r 8 -c 1 -w 10");
    assert_all_near(read_rows("state_0", 100, 100) + 99 * 100, published, KLAB_LENGTH(published), 0);
    assert_int_equal(count_of(read_file("performance", NULL), " ms bytes = 104\n"), 99);
}

/* One step of the plain reference. */
static const double *stepped(const double *from, size_t k, klab_lorenz96_scheme scheme) {
    const klab_lorenz96_problem problem = {.k = k, .forcing = 8, .scheme = scheme};
    double *to = test_memory(k * sizeof *to);
    assert_ok(klab_lorenz96_step_reference(&(klab_call){.problem = &problem, .buffers = {(void *)from, to}}));
    return to;
}

static void every_row_of_many_batches_follows_from_the_last(void **state) {
    (void)state;
    enum { K = 37, ROWS = 5001 };
    run_lorenz(0, "-t 50.005 -k 37 -c -1 --scheme smoothed --quiet");
    const double *rows = read_rows("state_10", K, ROWS);
    for (size_t row = 1; row < ROWS; row++)
        assert_all_near(rows + row * K, stepped(rows + (row - 1) * K, K, KLAB_LORENZ96_SMOOTHED), K, 1e-12);
    assert_int_equal(count_of(read_file("performance", NULL), "\n"), ROWS - 1);
    assert_contains(read_file("config.json", NULL), "\"scheme\": \"smoothed\"");
}

static void output_every_keeps_the_same_numbers(void **state) {
    (void)state;
    const char *all = run_lorenz(0, "-t 30.005 -e 3 -c 3 -r 20 -o all").out;
    const char *some = run_lorenz(0, "-t 30.005 -e 3 -c 3 -r 20 -o some --output-every 7").out;
    const double *all_rows = read_rows("all_2", 36, 3001);
    const double *some_rows = read_rows("some_2", 36, 429);
    for (size_t row = 0; row < 429; row++)
        assert_all_near(some_rows + row * 36, all_rows + 7 * row * 36, 36, 0);
    assert_string_equal(strstr(some, "Final state"), strstr(all, "Final state"));
    assert_int_equal(count_of(some, "X at t="), 430);
    assert_int_equal(count_of(read_file("performance", NULL), "transfer_uncompressed"), 428);
    assert_int_equal(count_of(read_file("performance", NULL), "transfer_compressed"), 1000);
}

/* The model is chaotic, so one bit that a leap changed would show. The shapes are on either side of where the CPU
 * changes its variant, or has a member in one piece, and of where a GPU has it in one warp or block. */
static void leaps_give_the_bits_of_single_steps(void **state) {
    (void)state;
    const struct {
        size_t k, members;
        const char *scheme;
    } shapes[] = {{4, 25, "rk4"},    {36, 1, "euler"},     {100, 1, "rk4"},      {101, 1, "rk4"},
                  {401, 1, "euler"}, {37, 21, "smoothed"}, {641, 3, "smoothed"}, {4099, 5, "rk4"}};
    for (size_t i = 0; i < KLAB_LENGTH(shapes); i++) {
        const size_t k = shapes[i].k;
        const size_t gap = k < 1000 ? 2047 : 63; /* Every length of leap, once. */
        const char *flags = test_format("-k %zu -e %zu --scheme %s -d 0.005 -q -j /dev/null -m /dev/null --overwrite",
                                        k, shapes[i].members, shapes[i].scheme);
        const double time = 0.005 * ((double)gap + 0.5);
        run_lorenz(0, test_format("%s -t %g -o all", flags, time));
        run_lorenz(0, test_format("%s -t %g -o some --output-every %zu", flags, time, gap));
        const size_t last = shapes[i].members - 1;
        assert_memory_equal(read_rows(test_format("some_%zu", last), k, 2) + k,
                            read_rows(test_format("all_%zu", last), k, gap + 1) + gap * k, k * sizeof(double));
        if (last > 0)
            continue;
        run_lorenz(0, test_format("%s -t 0 -w %g -o warm", flags, time));
        assert_memory_equal(read_rows("warm_0", k, 1), read_rows("some_0", k, 2) + k, k * sizeof(double));
    }
}

/* Euler's scheme gains energy slowly, so this blow-up comes after whole leaps, and in the middle of a batch. */
static void a_late_blow_up_is_dated_across_leaps(void **state) {
    (void)state;
    const char *flags = "-t 1000 -d 0.03 --scheme euler -e 1 -k 500 -q --overwrite";
    const char *error = run_lorenz(1, flags).err;
    const size_t step = strtoul(strstr(error, "(step ") + 6, NULL, 10);
    assert_true(step > 64);
    const double *rows = read_rows("state_0", 500, step);
    for (size_t at = 0; at < 500 * step; at++)
        assert_true(isfinite(rows[at]));
    assert_string_equal(run_lorenz(1, test_format("%s --output-every 37", flags)).err, error);
    assert_string_equal(run_lorenz(1, test_format("%s --output-every 5000", flags)).err, error);
    assert_contains(run_lorenz(1, test_format("%s -w 1000", flags)).err,
                    test_format("(step %zu) of the warm-up", step));
}

static void bitround_can_round_to_nearest(void **state) {
    (void)state;
    run_lorenz(0, "-t 0.015 -e 1 -c 1 -a bitround -b 0 --bitround-mode nearest -f 11 --scheme euler");
    assert_near(read_rows("state_0", 36, 2)[36 + 5], 0.125, 0); /* From 0.11, which truncates to 0.0625. */
}

/* ZFP turns what is not finite into zeros, from which the model would carry on. */
static void a_blow_up_is_dated_whatever_is_written(void **state) {
    (void)state;
    const char *const codecs[] = {"", "-c 1 -r 32"};
    for (size_t i = 0; i < KLAB_LENGTH(codecs); i++) {
        const char *error = run_lorenz(1, test_format("-t 1000 -d 0.25 -e 3 -q %s", codecs[i])).err;
        assert_contains(error, "blew up at t=");
        const size_t step = strtoul(strstr(error, "(step ") + 6, NULL, 10);
        assert_near(strtod(strstr(error, "t=") + 2, NULL), 0.25 * (double)step, 0);
        bool is_tame = true;
        for (int member = 0; member < 3; member++) {
            const double *last = read_rows(test_format("state_%d", member), 36, step) + (step - 1) * 36;
            for (size_t at = 0; at < 36; at++) {
                assert_true(isfinite(last[at]));
                is_tame = is_tame && fabs(last[at]) < 1e15; /* An RK4 step is of degree 16. */
            }
        }
        assert_false(is_tame);
        assert_string_equal(run_lorenz(1, test_format("-t 1000 -d 0.25 -e 3 -q --output-every 5 %s", codecs[i])).err,
                            error);
        read_rows("state_2", 36, (step - 1) / 5 + 1);
    }
}

static void a_million_variables_fit_the_usual_limits(void **state) {
    (void)state;
    enum { K = 1000000 };
    assert_contains(run_lorenz(0, "-t 0.035 -k 1000000 -e 3").out, ", ... ]\n");
    const double *rows = read_rows("state_2", K, 4);
    assert_all_near(rows + 3 * K, stepped(rows + 2 * K, K, KLAB_LORENZ96_RK4), K, 1e-12);
}

/* On a GPU only the members' files would differ from the CPU's run, and they take seconds to create. */
static void a_hundred_thousand_members_fit_them_too(void **state) {
    (void)state;
    const bool has_files = test_backend() == KLAB_CPU;
    run_lorenz(0, has_files ? "-t 0.035 -e 100001" : "-t 0.035 -e 100001 -o /dev/null");
    assert_int_equal(count_of(read_file("performance", NULL), "bytes = 28800288\n"), 3);
    for (size_t member = 0; has_files && member <= 100000; member += 250) {
        const double *rows = read_rows(test_format("state_%zu", member), 36, 4);
        assert_all_near(rows + 3 * 36, stepped(rows + 2 * 36, 36, KLAB_LORENZ96_RK4), 36, 1e-12);
    }
}

static void a_codec_flag_without_effect_is_pointed_out(void **state) {
    (void)state;
    assert_contains(run_lorenz(2, "-t 0 -r 8 --quiet").err, "--zfp-fixed-rate has no effect without -c");
    assert_contains(run_lorenz(2, "-t 0 -c 1 -b 7").err, "--bitround-bits has no effect without -a bitround");
    assert_false(klab_is_file("config.json"));
    assert_contains(run_lorenz(0, "-t 0 -c 1 -a zfp -b 7").err, "--bitround-bits has no effect without -a bitround");
    assert_contains(run_lorenz(0, "-t 0 -c 0 -a bitround -r 8").err, "--zfp-fixed-rate has no effect without -a zfp");
    assert_string_equal(run_lorenz(0, "-t 0 -c 0 -a bitround -b 7 --bitround-mode nearest").err, "");
    assert_string_equal(run_lorenz(0, "-t 0 -c -1 -r 8 --quiet").err, "");
}

int main(int argc, char **argv) {
    choose_backend(argc, argv);
    const struct CMUnitTest tests[] = {
        scratch_test(it_matches_the_original),
        scratch_test(it_reproduces_the_published_run),
        scratch_test(every_row_of_many_batches_follows_from_the_last),
        scratch_test(output_every_keeps_the_same_numbers),
        scratch_test(leaps_give_the_bits_of_single_steps),
        scratch_test(a_late_blow_up_is_dated_across_leaps),
        scratch_test(bitround_can_round_to_nearest),
        scratch_test(a_codec_flag_without_effect_is_pointed_out),
        scratch_test(a_blow_up_is_dated_whatever_is_written),
        scratch_test(a_million_variables_fit_the_usual_limits),
        scratch_test(a_hundred_thousand_members_fit_them_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
