/* klab ab on real modules: how their calls alternate, and what becomes of a point when one side fails. */
#include <stdlib.h>
#include <unistd.h>

#include "tests/compare/fixtures.h"

enum { PAIRS = 40, MOST_EVENTS = 20000 };

static void write_side(const char *side, const char *lines) {
    write_text(test_format("%s.c", side), test_format("#define SIDE \"%s\"\n%s\n%s", side, lines,
                                                      read_file(in_source("tests/compare/logged.c"), NULL)));
}

/* The threshold is so large that no time can matter. */
static finished ab(int status, const char *arrangement) {
    unlink("log");
    return expect_exit(status, "env", "KLAB_CACHE=cache", in_build("klab"), "ab", "a.c", "b.c", "--backend",
                       klab_backend_name(test_backend()), "--cache=hot", "--benchmark_min_time=40x", "--max-time=0.003",
                       "--rounds=3", "--budget=0.001", "--threshold=10000", "--overwrite", "--out=out", arrangement);
}

static const char *const ARRANGEMENTS[] = {"-q", "--separate-workers"};

typedef struct event {
    int process;
    char what[8], side;
    char address[24];
} event;

/* Ends with an event of process 0. */
static const event *read_log(void) {
    event *events = test_memory((MOST_EVENTS + 1) * sizeof *events);
    g_auto(GStrv) lines = g_strsplit(read_file("log", NULL), "\n", 0);
    require(g_strv_length(lines) < MOST_EVENTS, "the log is too long");
    for (size_t i = 0; *lines[i]; i++) {
        g_auto(GStrv) words = g_strsplit(lines[i], " ", 0);
        events[i] = (event){.process = (int)strtol(words[0], NULL, 10), .side = *words[2]};
        g_strlcpy(events[i].what, words[1], sizeof events[i].what);
        g_strlcpy(events[i].address, words[3], sizeof events[i].address);
    }
    return events;
}

/* Of the calls that follow one of the other side. */
typedef struct switches {
    size_t count, in_one_process, on_one_buffer;
} switches;

static switches count_switches(const event *events) {
    switches found = {0};
    for (const event *e = events + 1; e->process; e++) {
        if (strcmp(e->what, "call") != 0 || strcmp(e[-1].what, "call") != 0 || e->side == e[-1].side)
            continue;
        found.count++;
        found.in_one_process += e->process == e[-1].process;
        found.on_one_buffer += e->process == e[-1].process && strcmp(e->address, e[-1].address) == 0;
    }
    return found;
}

/* The side that each worker loaded first. A worker is a process that goes on to make calls. */
static const char *first_loaded(const event *events) {
    KLAB_LOCAL_TEXT(sides);
    for (const event *e = events; e->process; e++)
        if (strcmp(e->what, "load") == 0 && strcmp(e[1].what, "load") == 0 && strcmp(e[2].what, "call") == 0)
            g_string_append_c(sides, e->side);
    return test_format("%s", sides->str);
}

static void the_sides_alternate_in_one_worker_on_the_same_buffers(void **state) {
    (void)state;
    write_side("a", "");
    write_side("b", "");
    assert_contains(ab(0, "-q").out, "paired, in one worker, over 3 rounds");
    const event *events = read_log();
    const switches found = count_switches(events);
    assert_true(found.on_one_buffer >= (size_t)3 * PAIRS);
    assert_int_equal(found.in_one_process, found.count);
    assert_true(strcmp(first_loaded(events), "aba") == 0 || strcmp(first_loaded(events), "bab") == 0);
    assert_contains(read_file("out/base/pair-0003/results.csv", NULL), "paired");

    compare(0, "out/base", "out/new", "--threshold=10000", "--out", "again");
    assert_string_equal(read_file("again/comparison.csv", NULL), read_file("out/comparison.csv", NULL));
}

static void they_alternate_with_a_worker_each_too(void **state) {
    (void)state;
    write_side("a", "");
    write_side("b", "");
    assert_contains(ab(0, "--separate-workers").out, "paired, with a worker each, over 3 rounds");
    const switches found = count_switches(read_log());
    assert_true(found.count >= (size_t)3 * PAIRS);
    assert_int_equal(found.in_one_process, 0);
}

/* The 50th and 51st calls are among the pairs. The other side's point may be lost with the worker, and is then
 * measured alone. */
static void a_side_that_fails_among_the_samples_is_the_one_blamed(void **state) {
    (void)state;
    const char *const faults[][2] = {{"#define ON_CALL bytes -= calls / 2 == 25 ? 8 : 0", "wrong"},
                                     {"#define ON_CALL if (calls == 50) raise(SIGKILL)", "crashed"},
                                     {"#define ON_CLOSE raise(SIGKILL)", "crashed"}};
    for (size_t i = 0; i < KLAB_LENGTH(faults) * KLAB_LENGTH(ARRANGEMENTS); i++) {
        const char *const *fault = faults[i / 2];
        write_side("a", "");
        write_side("b", fault[0]);
        ab(1, ARRANGEMENTS[i % 2]);
        assert_string_equal(judged("logged", "base_status"), "ok");
        assert_string_equal(judged("logged", "new_status"), fault[1]);
        write_side("a", fault[0]);
        write_side("b", "");
        ab(3, ARRANGEMENTS[i % 2]);
        assert_verdict("logged", "fixed");
    }
}

static void the_first_round_makes_every_check(void **state) {
    (void)state;
    write_side("a", "");
    write_side(
        "b",
        "#define ON_CALL if (call->device->backend == KLAB_CPU) bytes += ((volatile char *)call->buffers[0])[256] * 0;"
        "else klab_copy(KLAB_CUDA, call->buffers[1], (char *)call->buffers[0] + 256, 1, call->stream)");
    ab(1, "-q");
    assert_string_equal(judged("logged", "base_status"), "ok");
    assert_verdict("logged", "failed");
}

static void a_point_of_one_side_is_measured_alone(void **state) {
    (void)state;
    write_side("a", "#define SIZES \"8,16,24\"");
    write_side("b", "#define SIZES \"32,24,8\"");
    for (size_t i = 0; i < KLAB_LENGTH(ARRANGEMENTS); i++)
        assert_contains(ab(3, ARRANGEMENTS[i]).out, "4 points: 1 missing, 1 added, 2 same.");
}

static void sides_that_do_not_fit_together_run_one_after_the_other(void **state) {
    (void)state;
    const char *greedy = "#define ON_OPEN if (close(open(\"held\", O_CREAT | O_EXCL, 0600)) != 0) "
                         "return KLAB_FAIL(KLAB_NO_MEMORY, \"out of memory\")\n#define ON_CLOSE unlink(\"held\")";
    write_side("a", greedy);
    write_side("b", greedy);
    for (size_t i = 0; i < KLAB_LENGTH(ARRANGEMENTS); i++)
        assert_contains(ab(0, ARRANGEMENTS[i]).out, "The sides ran one after the other, over 3 rounds");
}

/* A slow call on an input that it has not seen makes the harness try a new one, on that side alone. */
static void both_sides_are_sampled_on_the_same_inputs(void **state) {
    (void)state;
    const char *notes_input = "note(\"in\", (void *)*(const size_t *)call->buffers[0])";
    write_side("a", test_format("#define ON_CALL %s", notes_input));
    write_side(
        "b", test_format("#define ON_CALL %s; static size_t first, has_napped; size_t x = *(size_t *)call->buffers[0];"
                         "first = first ? first : x; if (x != first && !has_napped++) usleep(3000)",
                         notes_input));
    ab(0, "-q");
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    const event *events = read_log();
    const event *end = events;
    while (end->process)
        end++;
    /* The last round's last samples, which go through two inputs. */
    for (const event *e = end - PAIRS; e < end; e++)
        if (strcmp(e->what, "in") == 0)
            g_hash_table_add(seen, (char *)e->address);
    assert_int_equal(g_hash_table_size(seen), 2);
}

/* A hot sample is two calls, so without care only the fast ones would be timed. */
static void a_slow_call_among_fast_ones_fails_by_the_mean(void **state) {
    (void)state;
    write_side("a", "");
    for (int period = 2; period <= 5; period += 3) {
        write_side("b", test_format("#define ON_CALL if (calls %% %d == 0) usleep(5000)", period));
        expect_exit(1, "env", "KLAB_CACHE=cache", in_build("klab"), "ab", "a.c", "b.c", "--backend=cpu", "--cache=hot",
                    "--benchmark_min_time=40x", "--max-time=0.003", "--threshold=900", "--overwrite", "--out=out");
        assert_verdict("logged", "slower");
    }
    assert_contains(judged("logged", "note"), "these are the mean times");
}

/* Each has a CUDA runtime of its own, which alone knows its kernels and its errors. */
static void both_modules_errors_and_kernels_are_seen(void **state) {
    (void)state;
    expect_exit(0, "cp", in_source("tests/modules/launches.cu"), "a.cu");
    expect_exit(0, "cp", "a.cu", "b.cu");
    write_text("device only.h", "");
    assert_contains(expect_exit(0, "env", "KLAB_CACHE=cache", in_build("klab"), "ab", "a.cu", "b.cu", "--max-time=0.01",
                                "--variant=sound,unlaunchable", "--threshold=10000", "--out=out")
                        .out,
                    "2 points: 1 same, 1 skipped");
    for (int side = 0; side < 2; side++) {
        KLAB_LOCAL_TABLE(rows);
        assert_ok(klab_table_read(&rows, side ? "out/new/pair-0002/results.csv" : "out/base/pair-0002/results.csv"));
        assert_true(klab_table_number(&rows, 0, "registers") > 0);
    }
}

int main(int argc, char **argv) {
    choose_backend(argc, argv);
    const struct CMUnitTest tests[] = {
        scratch_test(the_sides_alternate_in_one_worker_on_the_same_buffers),
        scratch_test(they_alternate_with_a_worker_each_too),
        scratch_test(a_side_that_fails_among_the_samples_is_the_one_blamed),
        scratch_test(the_first_round_makes_every_check),
        scratch_test(a_point_of_one_side_is_measured_alone),
        scratch_test(sides_that_do_not_fit_together_run_one_after_the_other),
    };
    const struct CMUnitTest on_cpu[] = {scratch_test(both_sides_are_sampled_on_the_same_inputs),
                                        scratch_test(a_slow_call_among_fast_ones_fails_by_the_mean)};
    const struct CMUnitTest on_gpu[] = {scratch_test(both_modules_errors_and_kernels_are_seen)};
    return cmocka_run_group_tests(tests, NULL, NULL) + (test_backend() == KLAB_CPU
                                                            ? cmocka_run_group_tests(on_cpu, NULL, NULL)
                                                            : cmocka_run_group_tests(on_gpu, NULL, NULL));
}
