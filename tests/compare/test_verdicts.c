/* klab compare, on made-up results: verdicts, statuses, the gate file and the outputs. */
#include <stdlib.h>

#include "tests/compare/fixtures.h"

#define compare_both(status) compare(status, "base.csv", "new.csv", "--out", "out")

static void one_run_a_side_gives_the_plain_answers(void **state) {
    (void)state;
    write_results("base.csv", timed("a", "auto", 5000), timed("b", "auto", 1e5), timed("c", "auto", 1e5));
    assert_contains(compare(0, "base.csv", "base.csv").out, "One run a side cannot tell a small change");
    write_results("new.csv", timed("c", "auto", 8e4), timed("a", "auto", 5500), timed("b", "auto", 1.01e5));
    assert_contains(compare_both(1).out, " run '^a$' -a n=8 --backend cuda --variant auto\n");
    assert_verdict("a", "slower");
    assert_verdict("b", "same");
    assert_verdict("c", "faster");
    assert_string_equal(judged("a", "change_pct"), "10");
    compare(0, "base.csv", "new.csv", "--threshold", "16");
    assert_contains(compare(3, "base.csv", "base.csv", "--threshold", "1").out, "a slowdown cannot be ruled out");
    assert_contains(compare(2, "base.csv", "new.csv", "--threshold", "-1").err, "not a percentage");
}

static void weak_evidence_is_never_a_green(void **state) {
    (void)state;
    const char *const rows[][2] = {{"a,auto,cuda,n=8,,,cold,h1,ok,,500,100000,85000,120000\n", "unsure"},
                                   {"a,auto,cuda,n=8,,,cold,h1,ok,,3,110000,109990,110010\n", "unsure"},
                                   {"a,auto,cuda,n=8,,,cold,h2,ok,,100,100000,99990,100010\n", "unmeasured"}};
    write_results("base.csv", timed("a", "auto", 1e5), timed("b", "auto", 1e5));
    for (size_t i = 0; i < KLAB_LENGTH(rows); i++) {
        write_results("new.csv", rows[i][0], timed("b", "auto", 1e5));
        compare_both(3);
        assert_verdict("a", rows[i][1]);
    }
    write_results("new.csv", untimed("a", "auto", "skipped", "cannot allocate 90 GB"), timed("b", "auto", 1e5));
    compare(3, "new.csv", "new.csv");
}

static void failures_gate_whatever_the_file_says(void **state) {
    (void)state;
    write_text("klab-gate.conf", "gate variant=auto\nignore case=b\n");
    write_results("base.csv", timed("a", "auto", 1e5), timed("b", "other", 1e5));
    const char *const statuses[] = {"wrong", "crashed", "skipped"};
    for (size_t i = 0; i < KLAB_LENGTH(statuses); i++) {
        write_results("new.csv", timed("a", "auto", 1e5), untimed("b", "other", statuses[i], "the cause"));
        const char *out = compare_both(1).out;
        assert_contains(out, test_format("ok -> %s: the cause", statuses[i]));
        assert_contains(out, "--variant other");
        compare(0, "new.csv", "base.csv");
    }
    write_results("new.csv", timed("a", "auto", 1e5), untimed("c", "other", "wrong", ""));
    compare_both(1);
    assert_verdict("b", "missing");
}

static void write_run(const char *folder, const char *driver, const char *complete, const char *rows) {
    assert_ok(klab_make_folder(folder));
    write_text(test_format("%s/results.csv", folder),
               test_format("case,variant,backend,params,block,knobs,cache,status,median_ns,registers,local_bytes,"
                           "occupancy_pct,sm_clock_mhz,chosen,device\n%s",
                           rows));
    write_text(test_format("%s/run.json", folder),
               test_format("{\"format\": 1, \"command\": \"klab run --suite targets -a 'data=/my data/x.f64'\","
                           "\"complete\": %s, \"devices\": {\"cuda\": {\"driver\": \"%s\"}},"
                           "\"build\": {\"cuda_compiler\": \"nvcc %s\"}}",
                           complete, driver, driver));
}

static void what_changed_is_listed(void **state) {
    (void)state;
    write_run("base", "12", "true",
              "a,auto,cuda,data=x.f64,,,cold,ok,1e5,32,0,100,1980,tiles,H100\n"
              "gone,auto,cuda,,,,cold,ok,1e5,,,,,,H100\n");
    write_run("new", "13", "true",
              "a,auto,cuda,data=x.f64,,,cold,ok,2e5,64,16,50,1700,strips,H100\n"
              "fresh,auto,cuda,,,,cold,ok,1e5,,,,,,H100\n");
    const char *out = compare(1, "base", "new", "--out", "out").out;
    assert_contains(out, "registers 32 -> 64; spills 0 -> 16 bytes; occupancy 100 -> 50%; clock 1980 -> 1700 MHz; "
                         "chosen tiles -> strips");
    assert_contains(out, "-a 'data=/my data/x.f64' --backend cuda --variant auto --suite targets\n");
    assert_contains(out, "The driver changed: 12 -> 13");
    assert_contains(out, "The CUDA compiler changed: nvcc 12 -> nvcc 13");
    assert_verdict("gone", "missing");
    assert_verdict("fresh", "added");
    assert_contains(compare(1, "base/results.csv", "new/results.csv").out, "The driver changed");

    write_run("cut", "12", "false", "gone,auto,cuda,,,,cold,ok,1e5,,,,,,H100\n");
    assert_contains(compare(3, "base", "cut").out, "the new run ended before it");
    assert_contains(compare(2, "cut", "new").err, "no point in common");
    write_run("other", "12", "true", "gone,auto,cuda,,,,cold,ok,1e5,,,,,,A100\n");
    assert_contains(compare(2, "base", "other").err, "H100 and A100");
    assert_contains(compare(3, "base", "other", "--allow-different-devices").out, "The devices differ");
    assert_contains(compare(2, "base", "absent").err, "cannot find the run absent");
}

static void several_runs_measure_the_drift(void **state) {
    (void)state;
    write_results("base.csv", timed("a", "auto", 1e5), timed("a", "auto", 1.12e5), timed("a", "auto", 0.9e5));
    write_results("new.csv", timed("a", "auto", 1.1e5), timed("a", "auto", 1.2e5), timed("a", "auto", 1e5));
    assert_contains(compare_both(3).out, "Drift was measured over 3 runs");

    assert_ok(klab_make_folder("runs/1"));
    assert_ok(klab_make_folder("runs/2"));
    write_results("base.csv", timed("a", "auto", 5000), timed("a", "auto", 5005), timed("a", "auto", 4995));
    write_results("runs/1/results.csv", timed("a", "auto", 5250));
    write_results("runs/2/results.csv", timed("a", "auto", 5255));
    write_results("runs/3.csv", timed("a", "auto", 5245));
    compare(1, "base.csv", "runs");

    compare(0, "runs/1", "runs/1");
    write_text("runs/1/samples.csv", "point,repetition,samples_ns\na/n=8/cuda/auto,0,5250\na/n=8/cuda/auto,1,6000\n");
    compare(3, "runs/1", "runs/1");
}

/* The pairs agree, and only the second repetition shows that the new side is slower when it runs alone.
 * The first two rounds have none. */
static void a_long_turn_can_fail_a_point(void **state) {
    (void)state;
    for (int i = 0; i < 20; i++) {
        const char *side = i % 2 ? "new" : "base";
        const char *folder = test_format("%s/pair-%04d", side, i / 2 + 1);
        assert_ok(klab_make_folder(folder));
        write_text(test_format("%s/ab.json", side), "{\"format\": 1, \"id\": \"1\"}");
        write_text(test_format("%s/results.csv", folder),
                   "case,variant,backend,params,block,knobs,cache,status,median_ns,flags\n"
                   "a,auto,cuda,,,,cold,ok,1000000,throttled paired\n");
        write_text(test_format("%s/samples.csv", folder),
                   test_format("point,repetition,samples_ns\na/cuda/auto,0,1000000 1000100\n%s,1,%d\n",
                               i < 4 ? "none" : "a/cuda/auto", (i % 2 ? 1030000 : 1000000) + 100 * (i % 3)));
    }
    assert_contains(compare(1, "base", "new").out, "+3.00%");
}

static void rows_of_the_torch_script_have_no_command(void **state) {
    (void)state;
    write_results("base.csv", timed("a", "auto", 1e5), timed("a", "peer-torch", 1e5), timed("a", "peer-x", 1e5));
    write_results("new.csv", timed("a", "auto", 1e5), timed("a", "peer-torch", 2e5), timed("a", "peer-x", 2e5));
    const char *out = compare(0, "base.csv", "new.csv").out;
    assert_contains(out, "--variant peer-x");
    assert_contains(out, "cuda/peer-torch");
    assert_null(strstr(out, "--variant peer-torch"));
}

static void the_gate_file_decides(void **state) {
    (void)state;
    write_results("base.csv", timed("a", "auto", 1e5), timed("b", "tiles", 1e5), timed("c", "peer-x", 1e5),
                  timed("ceiling_copy", "auto", 1e5));
    write_results("new.csv", timed("a", "auto", 1.1e5), timed("b", "tiles", 1.2e5), timed("c", "peer-x", 2e5),
                  timed("ceiling_copy", "auto", 2e5));
    const struct {
        const char *file;
        int status;
        const char *said;
    } cases[] = {
        {"", 1, "2 gating points are slower"},
        {"gate variant=auto # only\r\n", 1, "1 gating point is slower"},
        {"gate variant=nothing", 1, "names none of these points"},
        {"ignore variant=til*\nthreshold 14% case=x,a n=2^3", 0, "Gate file: klab-gate.conf"},
        {"gate case=a\naccept 12% case=a because it checks #1 now", 0, "up to 12% accepted: it checks #1 now"},
        {"gate case=a\naccept 8 case=a because so\nignore cace=a", 1, "Line 3 of the gate file matches none"},
        {"\n\ngaet case=a", 2, "line 3: there is no rule 'gaet'"},
        {"accept 5% case=a", 2, "line 1: an accepted change needs its reason"},
        {"accept case=a because so", 2, "line 1: 'case=a' is not a percentage"},
        {"gate auto", 2, "line 1: 'auto' is not a selector"},
    };
    for (size_t i = 0; i < KLAB_LENGTH(cases); i++) {
        write_text("klab-gate.conf", cases[i].file);
        const finished done = compare(cases[i].status, "base.csv", "new.csv");
        assert_contains(cases[i].status == 2 ? done.err : done.out, cases[i].said);
    }
    write_text("mine", "gate variant=nothing");
    assert_contains(compare(3, "base.csv", "new.csv", "--gate", "mine").out, "no gating point");
    assert_contains(compare(1, "base.csv", "new.csv", "--gate", in_source("klab-gate.conf")).out, "1 gating point is");
}

static void users_text_stays_text(void **state) {
    (void)state;
    const char *name = "\"=`touch ran` $(x) <script> |\"\"\"";
    write_results("base.csv", timed(name, "auto", 1e5), timed("b", "auto", 1e5));
    write_results("new.csv", timed(name, "auto", 2e5), untimed("b", "auto", "wrong", "@all <img> [a](b) | #1 `x`"));
    compare(1, "base.csv", "new.csv", "--out", "<o 'x'", "--plot-url", "https://example.com/a b).png");
    const char *comment = read_file("<o 'x'/comment.md", NULL);
    assert_null(strpbrk(comment, "@`"));
    assert_null(strstr(comment, "<script"));
    assert_contains(comment, "&#60;img&#62; &#91;a&#93;(b) &#124; ");
    assert_contains(comment, "](https://example.com/a%20b%29.png)");
    assert_null(strstr(comment, "klab:plot"));
    assert_contains(read_file("<o 'x'/comparison.csv", NULL), ",\"'=`touch");
    assert_contains(read_file("<o 'x'/regression.svg", NULL), "+100.0% slower");
    assert_memory_equal(read_file("<o 'x'/regression.png", NULL), "\x89PNG", 4);
    assert_false(klab_is_file("ran"));
}

static void ten_thousand_points_fit_a_comment_without_gnuplot(void **state) {
    (void)state;
    for (int side = 0; side < 2; side++) {
        KLAB_LOCAL_TEXT(csv);
        g_string_append_printf(csv, HEADER);
        for (int i = 0; i < 10000; i++)
            g_string_append_printf(csv, "a,auto,cuda,n=%d,,,cold,,ok,,,%d,,\n", i, side && i % 3 == 0 ? 40000 : 20000);
        assert_ok(klab_file_write(side ? "new.csv" : "base.csv", csv));
    }
    const finished done =
        expect_exit(1, "env", "PATH=/nonexistent", in_build("klab"), "compare", "base.csv", "new.csv", "--out", "out");
    assert_contains(done.err, "gnuplot is not installed");
    size_t bytes = 0;
    const char *comment = read_file("out/comment.md", &bytes);
    assert_in_range(bytes, 1000, 59999);
    assert_contains(comment, "## Regression: 3334 gating points are slower\n\nThe smallest slowdown");
    assert_contains(comment, "\n<!-- klab:plot -->\n");
    assert_contains(comment, "<summary>6666 unchanged points</summary>");
}

static void the_published_run_is_not_slower_than_itself(void **state) {
    (void)state;
    const char *run = in_source("results/h200");
    write_text("klab-gate.conf", "gate variant=auto\n"); /* A few briefly sampled baselines are too noisy to decide. */
    assert_null(strstr(compare(0, run, run, "--threshold", "30", "--out", "out").out, "slower"));
    assert_contains(read_file("out/regression.svg", NULL), "The most notable");
}

static void a_plot_that_is_cut_short_is_an_error(void **state) {
    (void)state;
    if (run_program("sh", "-c", "command -v gnuplot").status != 0)
        skip();
    write_results("base.csv", timed("a", "auto", 1e5));
    compare(0, "base.csv", "base.csv", "--out", "out");
    const char *const plots[] = {"out/regression.svg", "out/regression.png"};
    size_t bytes[2];
    for (size_t i = 0; i < 2; i++)
        read_file(plots[i], &bytes[i]);
    for (size_t i = 0; i < 4; i++) {
        const char *limited =
            test_format("%s exec prlimit --fsize=%zu \"$@\"", i < 2 ? "trap '' XFSZ;" : "", bytes[i % 2] - 100);
        const finished done = expect_exit(2, "sh", "-c", limited, "sh", in_build("klab"), "compare", "base.csv",
                                          "base.csv", "--out", "out");
        assert_contains(done.err, "cannot draw regression.");
        assert_contains(done.out, "No regression");
        assert_false(klab_is_file(plots[i % 2]));
    }
}

static void a_sweeps_other_points_do_not_crowd_the_plot(void **state) {
    (void)state;
    if (run_program("sh", "-c", "command -v gnuplot").status != 0)
        skip();
    const char *sweep[101] = {0};
    for (int i = 0; i < 100; i++)
        sweep[i] = timed(test_format("k%d", i), "auto", 1e5);
    write_rows("base.csv", sweep);
    write_results("new.csv", timed("k7", "auto", 1e5), timed("k8", "auto", 2e5));
    compare(1, "base.csv", "new.csv", "--out", "out");
    const char *plot = read_file("out/regression.svg", NULL);
    assert_contains(plot, "not drawn: 98 added, missing or skipped");
    assert_contains(plot, "k7/n=8/cuda/auto");
    assert_contains(plot, "+100.0% slower");
    assert_null(strstr(plot, "The most notable"));
    assert_null(strstr(plot, ":Bold"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(one_run_a_side_gives_the_plain_answers),
        scratch_test(weak_evidence_is_never_a_green),
        scratch_test(failures_gate_whatever_the_file_says),
        scratch_test(what_changed_is_listed),
        scratch_test(several_runs_measure_the_drift),
        scratch_test(a_long_turn_can_fail_a_point),
        scratch_test(rows_of_the_torch_script_have_no_command),
        scratch_test(the_gate_file_decides),
        scratch_test(users_text_stays_text),
        scratch_test(ten_thousand_points_fit_a_comment_without_gnuplot),
        scratch_test(the_published_run_is_not_slower_than_itself),
        scratch_test(a_plot_that_is_cut_short_is_an_error),
        scratch_test(a_sweeps_other_points_do_not_crowd_the_plot),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
