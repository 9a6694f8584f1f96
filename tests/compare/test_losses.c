/* A change cannot pass by testing less: a point that is gone, no longer checked, or checked more loosely. */
#include "tests/compare/fixtures.h"

#define compare_both(status) compare(status, "base.csv", "new.csv", "--out", "out")

/* The point b, beside one that never changes. `cells` is its status, median_ns, error, tolerance and tolerances. */
static void write_side(const char *path, const char *cells, const char *more_rows) {
    write_text(path,
               test_format("case,variant,backend,params,block,knobs,cache,status,median_ns,error,tolerance,tolerances\n"
                           "a,auto,cuda,n=8,,,cold,ok,1e5,,,\nb,auto,cuda,n=8,,,cold,%s\n%s",
                           cells, more_rows));
}

/* With no plot, which would take most of the time. */
static const char *judge(int status, const char *before, const char *after) {
    write_side("base.csv", before, "");
    write_side("new.csv", after, "");
    return compare(status, "base.csv", "new.csv").out;
}

static void a_point_that_is_gone_is_named_in_the_headline(void **state) {
    (void)state;
    write_results("base.csv", timed("a", "auto", 1e5), timed("b", "auto", 1e5), timed("c", "tiles", 1e5),
                  timed("d", "peer-x", 1e5), untimed("e", "auto", "skipped", "declined"));
    write_results("new.csv", timed("a", "auto", 1e5), timed("b", "renamed", 9e5));
    write_text("klab-gate.conf", "gate variant=auto\nallow case=* because it spills\naccept 5% case=* because "
                                 "so\naccept looser case=* because so");
    const char *out = compare_both(3).out;
    assert_contains(out, "Undecided: 1 gating point is missing or renamed (b/n=8/cuda/auto).\n");
    assert_contains(out, "accept missing case=b variant=auto because REASON");
    assert_contains(read_file("out/comment.md", NULL),
                    "## Undecided: 1 gating point is missing or renamed (b/n=8/cuda/auto)\n");
    assert_string_equal(judged("c", "effect"), "passes");

    write_text("klab-gate.conf", "gate variant=auto\naccept missing case=b because it has a better name");
    assert_contains(compare_both(0).out, "accepted: it has a better name");
    write_text("klab-gate.conf", "accept missing case=b");
    assert_contains(compare_both(2).err, "needs its reason");
    write_text("klab-gate.conf", "accept mising case=b because so");
    assert_contains(compare_both(2).err, "nor missing, unchecked, looser or method");

    write_text("klab-gate.conf", "");
    write_results("base.csv", timed("a", "auto", 1e5), untimed("_b_", "auto", "wrong", ""));
    write_results("new.csv", timed("a", "auto", 2e5));
    assert_contains(compare_both(1).out, "Regression: 1 gating point is slower; 1 gating point is missing");
    assert_contains(read_file("out/comment.md", NULL), "renamed (&#95;b&#95;/n=8/cuda/auto)");
}

static void a_lost_reference_is_undecided(void **state) {
    (void)state;
    assert_contains(judge(3, "ok,1e5,,,", "unchecked,5e4,,,"),
                    "Undecided: 1 gating point is no longer checked (b/n=8/cuda/auto).");
    compare_both(3);
    assert_verdict("b", "unchecked");
    judge(3, "wrong,,,,", "unchecked,1e5,,,");
    judge(1, "ok,1e5,,,", "unchecked,2e5,,,");
    judge(0, "unchecked,1e5,,,", "unchecked,1e5,,,");
    judge(0, "unchecked,1e5,,,", "ok,1e5,,,");

    write_side("base.csv", "ok,1e5,,,", "");
    write_side("new.csv", "ok,1e5,,,", "b,auto,cuda,n=8,,,cold,unchecked,1e5,,,\n");
    assert_contains(compare(3, "base.csv", "new.csv").out, "is no longer checked");

    write_text("klab-gate.conf", "accept unchecked case=b because the reference is being rewritten");
    assert_contains(judge(0, "ok,1e5,,,", "unchecked,1e5,,,"), "accepted: the reference is being rewritten");
    judge(1, "ok,1e5,,,", "unchecked,2e5,,,");
    judge(3, "ok,1e5,,,y=exact", "ok,1e5,,,y=ulps:1");
    write_text("klab-gate.conf", "ignore case=b");
    assert_contains(judge(0, "ok,1e5,,,", "unchecked,1e5,,,"), "(unchecked)");
}

static void a_variant_that_becomes_its_own_reference_has_lost_it(void **state) {
    (void)state;
    const char *start =
        "case,variant,backend,params,block,knobs,cache,status,median_ns,missing_checks\nb,auto,cuda,n=8,,,cold,ok,1e5,";
    write_text("base.csv", test_format("%snew-inputs\n", start));
    write_text("new.csv", test_format("%snew-inputs reference\n", start));
    assert_contains(compare(3, "base.csv", "new.csv").out, "is no longer checked");
    compare(0, "new.csv", "new.csv");
    judge(3, "ok,1e5,,,y=absolute:9 short/y=absolute:1e-9", "ok,1e5,,,y=absolute:9");
}

static void a_reference_that_fails_on_both_sides_is_undecided(void **state) {
    (void)state;
    write_results("base.csv", timed("a", "auto", 1e5), untimed("b", "auto", "skipped", "the reference failed: no"));
    assert_contains(compare(3, "base.csv", "base.csv").out, "its reference gave no answer");
}

static void every_outputs_tolerance_counts(void **state) {
    (void)state;
    const struct {
        const char *before, *after;
        int status;
    } cases[] = {
        {"y=absolute:1e-12", "y=absolute:1.001e-12", 3},
        {"y=absolute:1e-12", "y=absolute:1.0e-12", 0},
        {"y=absolute:1e-12", "y=absolute:1e-13", 0},
        {"y=absolute:1e-12", "y=exact", 0},
        {"y=absolute:1e-12", "y=relative:1e-13", 3},
        {"y=absolute:1e-12", "y=absolute:tiny", 3},
        {"y=exact", "y=judged", 3},
        {"y=judged z=ulps:2", "y=judged z=ulps:1", 0},
        {"y=norm:1e-06", "y=norm:1e-06:0.5", 3},
        {"y=atol-rtol:1:1", "y=atol-rtol:0.5:2", 3},
        {"y=absolute:1 z=exact", "y=absolute:1 z=absolute:1e-9", 3},
        {"y=absolute:1 z=exact", "z=exact y=absolute:1", 0},
        {"y=absolute:1 z=exact", "y=absolute:1", 3},
        {"y=exact z=exact", "y=exact", 3},
        {"y=exact", "y=exact more=absolute:1", 0},
        {"y=ulps:2 z=exact", "out%20put=ulps:2 z=exact", 0},
        {"y=ulps:2 z=exact", "out=ulps:3 z=exact", 3},
        {"y=ulps:2", "more=judged out=ulps:2", 0},
        {"y=ulps:2 z=ulps:2", "out=ulps:2", 3},
        {"y=exact y=ulps:2", "y=exact y=ulps:1", 0},
        {"y=ulps:2 y=exact", "y=ulps:2 y=ulps:1", 3},
    };
    for (size_t i = 0; i < KLAB_LENGTH(cases); i++)
        judge(cases[i].status, test_format("ok,1e5,0,1,%s", cases[i].before),
              test_format("ok,1e5,0,2,%s", cases[i].after));
    const char *out = judge(3, "wrong,,,,y=ulps:2", "ok,1e5,,,y=ulps:9");
    assert_contains(out, "its tolerance is looser: y=ulps:2 -> y=ulps:9");
    assert_contains(out, "Undecided: 1 gating point is checked with a looser tolerance (b/n=8/cuda/auto).");
    write_text("klab-gate.conf", "accept looser case=b because it sums in another order");
    assert_contains(judge(0, "ok,1e5,,,y=ulps:2", "ok,1e5,,,y=ulps:9"), "accepted: it sums in another order");
}

static void older_runs_have_only_the_nearest_outputs_tolerance(void **state) {
    (void)state;
    assert_contains(judge(3, "ok,1e5,0,1e-12,", "ok,1e5,1e-4,1e-3,"), "looser: 1e-12 -> 0.001");
    judge(3, "ok,1e5,0,0,", "ok,1e5,0,1e-3,y=absolute:0.001");
    judge(3, "ok,1e5,0,1e-6,y=absolute:1e-06", "ok,1e5,0,1e-3,");
    judge(0, "ok,1e5,0,1e-3,", "ok,1e5,0,1e-12,");
    judge(0, "ok,1e5,0,1.476e-05,", "ok,1e5,0,1.48E-05,");
    judge(0, "ok,1e5,1e-7,1e-06,", "ok,1e5,1e-5,1.476e-05,cost=relative:1e-06 g=norm:1.47612e-05");
    judge(0, "ok,1e5,1e-7,1e-06,cost=relative:1e-06 g=norm:1.47612e-05", "ok,1e5,1e-5,1.476e-05,");

    const char *other = "b,tiles,cuda,n=8,,,cold,ok,1e5,1e-5,1e-4,\n";
    write_side("base.csv", "ok,1e5,1e-7,1e-6,", other);
    write_side("new.csv", "ok,1e5,2e-5,1e-4,", other);
    compare(0, "base.csv", "new.csv");
    write_side("new.csv", "ok,1e5,1e-7,1e-4,", other);
    compare(3, "base.csv", "new.csv");
}

static void the_published_run_has_lost_nothing_since_the_release(void **state) {
    (void)state;
    const char *out = run_program(in_build("klab"), "compare", in_source("tests/golden/format-1"),
                                  in_source("results/h200"), "--allow-different-devices")
                          .out;
    assert_contains(out, " points: ");
    assert_null(strstr(out, "looser"));
    assert_null(strstr(out, "not complete"));
}

static void no_rule_of_the_gate_file_is_lost(void **state) {
    (void)state;
    write_results("base.csv", timed("a", "auto", 1e5), timed("b", "auto", 1e5));
    write_results("new.csv", timed("a", "auto", 1e5), timed("b", "auto", 2e5));
    const char *const ends[] = {"\n", "\r\n", "\r", "\f", "\xe2\x80\xa8"};
    for (size_t i = 0; i < KLAB_LENGTH(ends); i++) {
        write_text("klab-gate.conf", test_format("gate case=a # first%sgate case=b", ends[i]));
        compare(1, "base.csv", "new.csv");
        write_text("klab-gate.conf",
                   test_format("gate case=a%saccept 1%% case=a because so%sgaet case=b", ends[i], ends[i]));
        assert_contains(compare(2, "base.csv", "new.csv").err, "line 3");
    }
    write_text("klab-gate.conf", "gate case=a\ngate case=b\xc2\xa0variant=auto");
    assert_contains(compare(2, "base.csv", "new.csv").err, "no-break space");
    expect_exit(0, "ln", "-sf", "nowhere", "klab-gate.conf");
    assert_contains(compare(2, "base.csv", "base.csv").err, "cannot read klab-gate.conf");
}

static void a_point_that_left_an_occupancy_report_is_undecided(void **state) {
    (void)state;
    const char *kept = "case,variant,params,block,knobs,arch,status,kernel,local_bytes,spill_store_bytes,"
                       "spill_load_bytes,blocks_per_sm,occupancy_pct\na,auto,n=8,,,sm_90,ok,k,0,0,0,1,50\n";
    write_text("new.csv", kept);
    write_text("base.csv",
               test_format("%sb,auto,n=8,,,sm_90,ok,k,0,0,0,1,50\nb,auto,n=8,,,sm_90,ok,l,0,0,0,1,50\n", kept));
    assert_contains(compare_both(3).out, "Undecided: 1 gating point is missing or renamed (b/n=8/cuda/auto).\n");
    assert_memory_equal(read_file("out/comment.md", NULL), "### Undecided: 1 gating", 23);
    compare(0, "new.csv", "base.csv");
    write_text("klab-gate.conf", "gate case=a");
    compare_both(0);
    write_text("klab-gate.conf", "accept missing case=b because it is retired");
    compare_both(0);
}

static void what_does_not_gate_is_still_said(void **state) {
    (void)state;
    const char *start = "case,variant,backend,params,block,knobs,cache,status,median_ns,flags,inputs,missing_checks\na,"
                        "auto,cuda,,,,cold,ok,1e5";
    write_text("base.csv", test_format("%s,,8,\n", start));
    write_text("new.csv", test_format("%s,faster-on-repeats,2,guard-pages\n", start));
    assert_contains(compare(0, "base.csv", "new.csv").out, "could not be made: guard-pages; faster on repeated inputs");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_point_that_is_gone_is_named_in_the_headline),
        scratch_test(a_lost_reference_is_undecided),
        scratch_test(a_variant_that_becomes_its_own_reference_has_lost_it),
        scratch_test(a_reference_that_fails_on_both_sides_is_undecided),
        scratch_test(every_outputs_tolerance_counts),
        scratch_test(older_runs_have_only_the_nearest_outputs_tolerance),
        scratch_test(the_published_run_has_lost_nothing_since_the_release),
        scratch_test(no_rule_of_the_gate_file_is_lost),
        scratch_test(a_point_that_left_an_occupancy_report_is_undecided),
        scratch_test(what_does_not_gate_is_still_said),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
