/* The rounds of klab ab. Most builds here are scripts that report made-up times, so that no verdict depends on the
 * machine. They pass for another version of klab. */
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness/worker/protocol.h"
#include "tests/compare/fixtures.h"

#define ab(status, ...) expect_exit(status, in_build("klab"), "ab", "--out", "out", __VA_ARGS__)

/* `points` is shell that prints "CASE NANOSECONDS" lines, and may use $turn, which counts this build's runs from 1. */
static void write_build(const char *name, const char *points) {
    write_text(name, test_format("#!/bin/sh\n"
                                 "echo \"%s $KLAB_CEILINGS\" >>log; turn=$(grep -c '^%s ' log); out=$3; filter=.\n"
                                 "for word; do [ \"$last\" = --benchmark_filter ] && filter=$word; last=$word; done\n"
                                 "%s >points\n"
                                 "mkdir -p \"$out\"; exec >\"$out/results.csv\"\n"
                                 "echo case,variant,backend,params,block,knobs,cache,status,median_ns\n"
                                 "sed 's| |/cuda/auto |' points >named\n"
                                 "cut -d' ' -f1 named | grep -E \"$filter\" | sed 's/$/ /' | grep -Ff - named |\n"
                                 "    sed 's|/cuda/auto |,auto,cuda,,,,cold,ok,|'\n",
                                 name, name, points));
    assert_int_equal(chmod(name, 0755), 0);
}

static long rounds_of(const char *name) {
    return strtol(judged(name, "new_rounds"), NULL, 10);
}

static void only_open_points_get_more_rounds(void **state) {
    (void)state;
    write_build("old", "printf '%s\\n' 'steady 100000' 'slowed 200000' 'jumpy 400000' 'gone 1000'");
    write_build("young", "printf '%s\\n' 'steady 100000' 'slowed 208000' \"jumpy $((392000 + turn % 2 * 16000))\" "
                         "'fresh 1000'");
    const finished done = ab(1, "./old", "./young", "--budget", "500");
    assert_contains(done.err, "round 4: ");
    assert_contains(done.out, "./young run '^slowed$'");
    assert_verdict("steady", "same");
    assert_verdict("slowed", "slower");
    assert_verdict("jumpy", "same");
    assert_verdict("gone", "missing");
    assert_verdict("fresh", "added");
    assert_int_equal(rounds_of("steady"), 3);
    assert_in_range(rounds_of("slowed"), 4, 40);
    assert_in_range(rounds_of("jumpy"), 4, 40);
    assert_contains(read_file("log", NULL), "old 0\nyoung 0\n");
    assert_contains(read_file("log", NULL), "young 0\nold 0\n");

    compare(1, "out/base", "out/new", "--out", "again");
    assert_string_equal(read_file("again/comparison.csv", NULL), read_file("out/comparison.csv", NULL));
    assert_string_equal(read_file("again/comment.md", NULL), read_file("out/comment.md", NULL));

    assert_contains(ab(2, "./old", "./old").err, "--overwrite replaces it");
    expect_exit(0, "env", test_format("PATH=.:%s", getenv("PATH")), in_build("klab"), "ab", "old", "old", "--out",
                "out", "--overwrite", "--rounds", "4");
    assert_int_equal(rounds_of("slowed"), 4);
    assert_false(klab_is_file("out/new/pair-0005/results.csv"));
}

static void a_point_that_looks_slower_is_settled_first(void **state) {
    (void)state;
    write_build("old", "printf '%s\\n' 'steady 100000' 'slowed 200000'");
    write_build("young", "printf '%s\\n' 'steady 100000' 'slowed 207000'");
    assert_contains(strstr(ab(1, "./old", "./young").err, "round 4: 1 open point"), "round 3: 1 point");
    assert_int_equal(rounds_of("steady"), 3);
}

static void a_point_that_the_new_build_lacks_is_undecided(void **state) {
    (void)state;
    write_build("old", "printf '%s\\n' 'steady 100000' 'gone 1000'");
    write_build("young", "echo steady 100000");
    assert_contains(ab(3, "./old", "./young").out, "Undecided: 1 gating point is missing or renamed (gone/cuda/auto)");
    write_text("klab-gate.conf", "accept missing case=gone because it is retired");
    ab(0, "./old", "./young", "--overwrite");
}

static void a_gate_for_the_gpu_does_not_pass_on_the_cpu(void **state) {
    (void)state;
    const char *planted = in_build("tests/planted");
    write_text("klab-gate.conf", "gate backend=cuda\nthreshold 900%");
#define WITHOUT_GPU(status, ...)                                                                                       \
    expect_exit(status, "env", "CUDA_VISIBLE_DEVICES=", in_build("klab"), "ab", planted, planted, "^sound$",           \
                "--cache=hot", "--max-time=0.01", "--overwrite", "--out", __VA_ARGS__)
    const finished done = WITHOUT_GPU(3, "out");
    assert_contains(done.err, "No GPU (");
    assert_contains(done.out, "Undecided: the gate file is meant for a GPU, and nothing ran on one");
    WITHOUT_GPU(0, "out", "--backend=cpu");
}

static void both_builds_get_just_what_was_given(void **state) {
    (void)state;
    write_build("old", "echo \"$* $BENCHMARK_REPETITIONS.\" >>seen; echo a 100000");
    ab(0, "./old", "./old");
    assert_null(strstr(read_file("seen", NULL), "--seed"));
    assert_null(strstr(read_file("seen", NULL), "--inputs"));
    expect_exit(0, "env", "BENCHMARK_MIN_TIME=1", "BENCHMARK_REPETITIONS=2", in_build("klab"), "ab", "./old", "./old",
                "--seed=7", "--inputs=3", "--out=next");
    assert_contains(read_file("seen", NULL), "next/base/.running -q --seed 7 --inputs 3 --benchmark_min_time 1 .\n");
    assert_contains(read_file("seen", NULL), "next/new/.running -q --seed 7 --inputs 3 --benchmark_min_time 1 .\n");
}

static void a_spent_budget_leaves_the_doubt(void **state) {
    (void)state;
    write_build("old", "echo \"jumpy $((100000 + turn % 2 * 30000))\"");
    assert_contains(ab(3, "./old", "./old", "--budget", "1e-6").err, "stopped by --budget");
    assert_int_equal(rounds_of("jumpy"), 2);
}

static void many_points_go_in_batches(void **state) {
    (void)state;
    write_build("old", "seq -f 'case_with_a_name_that_is_long_enough_to_overflow_an_argument_%g_ 50000' 2200");
    ab(0, "./old", "./old", "--rounds", "2", "--threshold", "10", "-q");
    assert_int_equal(rounds_of("case_with_a_name_that_is_long_enough_to_overflow_an_argument_2200_"), 2);
}

static void a_build_that_fails_is_named(void **state) {
    (void)state;
    write_build("old", "echo a 1000");
    write_build("dies", "[ $turn = 2 ] && kill -KILL $$; echo a 1000");
    write_build("refuses", "echo 'there is no such case' >&2; exit 2; :");
    assert_contains(ab(2, "./refuses", "./old").err, "the base build, ./refuses, failed: there is no such case");
    write_build("wordy", "{ seq 500; echo no case matches: $(seq 200); } >&2; exit 2; :");
    assert_contains(ab(2, "./wordy", "./old").err, "failed: no case matches: 1 2 3");
    assert_contains(ab(2, "./old", "./absent").err, "cannot run ./absent");
    assert_contains(ab(2, "./old", "true").err, "wrote no run");
    assert_contains(ab(2, "./old", "./old", "--budget", "soon").err, "--budget takes");
    assert_int_not_equal(access("out", F_OK), 0);
    assert_contains(ab(1, "./old", "./dies").err, "the new build, ./dies, died");
    assert_contains(compare(3, "out/base", "out/new").out, "over 1 round.");
}

static void an_interrupt_keeps_the_whole_pairs(void **state) {
    (void)state;
    write_build("old", "echo a 100000");
    write_build("stops", "[ $turn = 3 ] && kill -TERM $PPID && exec sleep 500; echo a 100000");
    assert_contains(ab(128 + SIGTERM, "./old", "./stops").err, "the finished rounds are kept");
    assert_contains(compare(0, "out/base", "out/new").out, "one after the other, over 2 rounds");
}

static void real_builds_take_the_selection_and_the_filter(void **state) {
    (void)state;
    const char *backend = klab_backend_name(test_backend());
    const char *planted = in_build("tests/planted");
    const finished done =
        ab(1, planted, planted, "^(planted|sound)$", "--backend", backend, "--cache", "hot",
           "--benchmark_filter=sound|/nan/", "--max-time", "0.01", "--rounds", "2", "--budget", "0.001");
    assert_contains(done.out, "wrong -> wrong");
    assert_int_equal(rounds_of("sound"), 2);
    assert_contains(read_file("out/new/pair-0002/results.csv", NULL), "=odd");
}

static void the_study_slows_a_kernel_without_changing_its_answer(void **state) {
    (void)state;
    const char *backend = klab_backend_name(test_backend());
    expect_exit(0, in_build("klab"), "check", in_build("tests/study/slowed.so"), "victim", "--backend", backend);
    expect_exit(0, in_build("tests/study/neighbour"), backend, "0.01");
}

/* Status 1 would mean that it did the work, and then found nobody to answer. */
static void a_worker_whose_round_was_killed_does_no_work(void **state) {
    (void)state;
    const klab_request request = {.task = KLAB_DESCRIBE_DEVICE, .backend = KLAB_CPU};
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    assert_int_equal(write(ends[0], &request, sizeof request), sizeof request);
    close(ends[0]);
    const int phase = memfd_create("phase", 0);
    const char *files = test_format("KLAB_WORKER_FILES=%d %d", ends[1], phase);
    assert_int_equal(ftruncate(phase, sizeof(klab_phase)), 0);
    assert_string_equal(expect_exit(0, "env", files, in_build("klab"), "--version").out, ""); /* It was a worker. */
    close(phase);
    char byte = 0;
    assert_int_equal(read(ends[1], &byte, 1), 1);
    close(ends[1]);
}

int main(int argc, char **argv) {
    choose_backend(argc, argv);
    const struct CMUnitTest scripted[] = {
        scratch_test(only_open_points_get_more_rounds),
        scratch_test(a_point_that_looks_slower_is_settled_first),
        scratch_test(a_point_that_the_new_build_lacks_is_undecided),
        scratch_test(a_gate_for_the_gpu_does_not_pass_on_the_cpu),
        scratch_test(both_builds_get_just_what_was_given),
        scratch_test(a_spent_budget_leaves_the_doubt),
        scratch_test(many_points_go_in_batches),
        scratch_test(a_build_that_fails_is_named),
        scratch_test(an_interrupt_keeps_the_whole_pairs),
        scratch_test(a_worker_whose_round_was_killed_does_no_work),
    };
    const struct CMUnitTest real[] = {
        scratch_test(real_builds_take_the_selection_and_the_filter),
        scratch_test(the_study_slows_a_kernel_without_changing_its_answer),
    };
    const int failures = test_backend() == KLAB_CPU ? cmocka_run_group_tests(scripted, NULL, NULL) : 0;
    return failures + cmocka_run_group_tests(real, NULL, NULL);
}
