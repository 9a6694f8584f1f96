/* Comparing two occupancy reports. */
#include <string.h>

#include "harness/occupancy/comparison.h"
#include "tests/support/support.h"

static const char HEADER[] = "arch,case,knobs,block,blocks_per_sm,static_shared_bytes,dynamic_shared_bytes,"
                             "spill_load_bytes,variant,params,chosen,status,kernel,local_bytes,spill_store_bytes,"
                             "occupancy_pct\n";

/* Each line of `rows` has the columns from `variant` on. */
static void write_report(const char *path, const char *arch, const char *rows) {
    KLAB_LOCAL_TEXT(csv);
    KLAB_LOCAL_WORDS(lines);
    klab_words_split(lines, rows, '\n');
    g_string_append(csv, HEADER);
    for (size_t i = 0; i < lines->len; i++)
        if (*klab_word(lines, i))
            g_string_append_printf(csv, "%s,wave,,128,1,0,0,0,%s\n", arch, klab_word(lines, i));
    write_file(path, csv->str, csv->len);
}

static const char *excuse_strips(const void *context, klab_key key) {
    return strcmp(key.variant, "strips") == 0 ? context : NULL;
}

static const char *compare(const char *before, const char *after, bool should_be_worse) {
    const klab_occupancy_excuses excuses = {excuse_strips, "deeper passes are faster"};
    KLAB_LOCAL_TEXT(text);
    bool is_worse = !should_be_worse;
    write_report("a.csv", "sm_90", before);
    write_report("b.csv", "sm_90", after);
    assert_ok(klab_occupancy_compare("a.csv", "b.csv", "out", &excuses, text, &is_worse));
    require(is_worse == should_be_worse, "%s", text->str);
    const char *verdict = should_be_worse ? "### Occupancy on sm_90: failed" : "### Occupancy on sm_90: passed";
    assert_memory_equal(read_file("out/comment.md", NULL), verdict, strlen(verdict));
    return test_format("%s", text->str);
}

static void spills_and_lost_occupancy_fail(void **state) {
    (void)state;
    const char *const cases[][3] = {
        {"v,n=1,,ok,k,0,0,50", "v,n=1,,ok,k,8,8,50", "worse: new spills"},
        {"v,n=1,,ok,k,8,8,50", "v,n=1,,ok,k,8,16,75", "worse: more spills"},
        {"v,n=1,,ok,k,0,0,50", "v,n=1,,ok,k,8,,50", "worse: more local memory"},
        {"v,n=1,,ok,k,0,0,50", "v,n=1,,ok,k,0,0,37.5", "50% -> 37.5%"},
        {"v,n=1,,ok,k,0,0,50", "v,n=1,,ok,renamed,0,0,25", "worse: lost occupancy"},
        {"v,n=1,depth=4,ok,k<4>,0,0,50", "v,n=1,depth=8,ok,k<8>,0,0,25", "k<4> -> k<8>"},
        {"auto,n=1,tiles,ok,tiles,0,0,50", "auto,n=1,strips,ok,strips,8,8,50", "worse: new spills"},
        {"v,n=1,,ok,k,0,0,50", "v,n=1,,ok,k,0,0,0", "no longer launches"},
        {"v,n=1,,ok,k,0,0,50", "v,n=1,,skipped,,,,", "no longer launches"},
        {"v,n=1,,ok,k,0,0,50", "v,n=1,,ok,k,0,0,50\nw,n=1,,ok,fresh,8,8,50", "worse: new spills"},
    };
    for (size_t i = 0; i < KLAB_LENGTH(cases); i++)
        assert_contains(compare(cases[i][0], cases[i][1], true), cases[i][2]);
}

static void other_changes_pass_and_are_listed(void **state) {
    (void)state;
    const char *const cases[][3] = {
        {"v,n=1,,ok,k,8,8,50\nv,n=2,,ok,k,8,8,50", "v,n=2,,ok,k,8,8,50\nv,n=1,,ok,k,8,8,50", ": 1 unchanged."},
        {"v,n=1,,ok,k,8,8,50", "v,n=1,,ok,k,0,0,50", "1 better"},
        {"v,n=1,,ok,k,0,0,50", "v,n=1,,ok,k,512,0,50", "1 changed"},
        {"auto,n=1,tiles,ok,tiles,0,0,50", "auto,n=1,strips,ok,strips,0,0,12.5", "1 changed"},
        {"v,n=1,,ok,k<3>,0,0,25\nv,n=1,,ok,k<2>,0,0,50", "v,n=1,,ok,k<2>,0,0,50", "1 missing, 1 unchanged"},
        {"v,n=1,,ok,k,8,8,50", "v,n=1,,ok,k,8,8,50\nv,n=2,,ok,k,8,8,50", "1 added"},
        {"v,n=1,,ok,k,0,0,50\nv,n=2,,skipped,,,,", "v,n=1,,ok,k,0,0,50\nv,n=2,,skipped,,,,", ": 1 unchanged."},
        {"v,n=1,,unknown,,,,", "v,n=1,,unknown,,,,", "passed. Neither report has a kernel's figures"},
        {"v,n=1,,ok,k,0,0,50", "v,n=1,,unknown,,,,", "1 missing"},
        {"strips,n=1,,ok,k,0,0,50", "strips,n=1,,ok,k,0,0,25", "accepted: lost occupancy (deeper passes are faster)"},
    };
    for (size_t i = 0; i < KLAB_LENGTH(cases); i++)
        assert_contains(compare(cases[i][0], cases[i][1], false), cases[i][2]);
}

static void the_comment_is_short_and_holds_only_text(void **state) {
    (void)state;
    KLAB_LOCAL_TEXT(before);
    KLAB_LOCAL_TEXT(after);
    for (int i = 0; i < 3000; i++) {
        g_string_append_printf(before, "v%d,n=1,,ok,k,0,0,50\n", i);
        g_string_append_printf(after, "v%d,n=1,,ok,k,0,0,%d\n", i, i % 2 ? 50 : 75);
    }
    g_string_append(before, "<script>|`x`@team_,n=1,,ok,k,0,0,50");
    g_string_append(after, "<script>|`x`@team_,n=1,,ok,k,0,0,25");
    compare(before->str, after->str, true);
    size_t bytes = 0;
    const char *comment = read_file("out/comment.md", &bytes);
    assert_true(bytes < 60000);
    assert_contains(comment, "lost occupancy | wave | &#60;script&#62;&#124;&#96;x&#96;&#64;&#8203;team&#95; |");
    assert_contains(comment, "more rows do not fit");
    assert_contains(comment, "<details><summary>1500 unchanged");
    assert_contains(comment, "</details>");
}

static void a_helper_kernel_names_its_points_shape(void **state) {
    (void)state;
    const char *csv = test_format("kernel_block,%s"
                                  "32x4,sm_90,wave,,32x4,1,0,0,0,v,n=1,,ok,step,0,0,50\n"
                                  "256,sm_90,wave,,32x4,1,0,0,0,v,n=1,,ok,ghosts,0,0,50\n",
                                  HEADER);
    write_file("a.csv", csv, strlen(csv));
    expect_exit(0, in_build("klab"), "compare", "a.csv", "a.csv", "--out", "out");
    assert_contains(read_file("out/comment.md", NULL), "| v | step | 32x4 |");
    assert_contains(read_file("out/comment.md", NULL), "| v at 32x4 | ghosts | 256 |");
}

static void reports_that_do_not_compare_are_errors(void **state) {
    (void)state;
    const char *const cases[][3] = {{"sm_80", "v,n=1,,ok,k,0,0,50", "the same --arch"},
                                    {"sm_90", "w,n=1,,ok,k,0,0,50", "no point in common"},
                                    {"sm_90", "", "no point in common"},
                                    {"sm_90", "v,n=1,,ok,k,0,0,half", "row 2: occupancy_pct cannot be 'half'"}};
    KLAB_LOCAL_TEXT(text);
    bool is_worse = false;
    write_report("a.csv", "sm_90", "v,n=1,,ok,k,0,0,50");
    for (size_t i = 0; i < KLAB_LENGTH(cases); i++) {
        write_report("b.csv", cases[i][0], cases[i][1]);
        assert_fails(klab_occupancy_compare("a.csv", "b.csv", NULL, NULL, text, &is_worse), KLAB_INVALID, cases[i][2]);
    }
    const char *timed = in_source("results/h200/results.csv");
    assert_fails(klab_occupancy_compare("a.csv", timed, NULL, NULL, text, &is_worse), KLAB_INVALID, "no occupancy");
    assert_fails(klab_occupancy_compare("absent", "a.csv", NULL, NULL, text, &is_worse), KLAB_INVALID, "no occupancy");

    assert_ok(klab_make_folder("report"));
    write_report("report/occupancy.csv", "sm_90", "");
    assert_true(klab_is_occupancy_report("a.csv") && klab_is_occupancy_report("report"));
    assert_false(klab_is_occupancy_report(timed) || klab_is_occupancy_report(in_source("results/h200")) ||
                 klab_is_occupancy_report("absent"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(spills_and_lost_occupancy_fail),           scratch_test(other_changes_pass_and_are_listed),
        scratch_test(the_comment_is_short_and_holds_only_text), scratch_test(a_helper_kernel_names_its_points_shape),
        scratch_test(reports_that_do_not_compare_are_errors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
