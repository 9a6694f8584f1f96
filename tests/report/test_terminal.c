/* The tables that a run prints. */
#include <stdlib.h>

#include "harness/report/summary.h"
#include "tests/report/rows.h"

static const char *summary_of(const klab_table *results, int width) {
    KLAB_LOCAL_TEXT(text);
    assert_int_equal(setenv("COLUMNS", test_format("%d", width), 1), 0);
    klab_summary(results, text);
    return test_format("%s", text->str);
}

static const char *summary_at(const GString *csv, int width) {
    KLAB_LOCAL_TABLE(results);
    assert_ok(klab_table_parse(&results, csv->str, csv->len, "csv"));
    return summary_of(&results, width);
}

/* With single spaces, so that a test need not know the columns' widths. */
static const char *squeezed(const char *text) {
    KLAB_LOCAL_TEXT(words);
    for (; *text; text++)
        if (text[0] != ' ' || text[1] != ' ')
            g_string_append_len(words, text, 1);
    return test_format("%s", words->str);
}

static size_t longest_line(const char *text) {
    KLAB_LOCAL_WORDS(lines);
    klab_words_split(lines, text, '\n');
    size_t longest = 0;
    for (size_t i = 0; i < lines->len; i++)
        longest = MAX(longest, strlen(klab_word(lines, i)));
    return longest;
}

static void add_small_run(GString *csv) {
    ADD_ROW(csv, .variant = "baseline", .block = "256", .ns = 8000, .limit_ns = 2200, .flags = "not-converged");
    ADD_ROW(csv, .variant = "tiled", .block = "64", .ns = 4000, .limit_ns = 2200, .flags = "self-checked");
    ADD_ROW(csv, .variant = "tiled", .block = "128", .ns = 2000, .limit_ns = 2200, .flags = "throttled over-limit");
    ADD_ROW(csv, .variant = "tiled", .block = "256", .status = "wrong");
    ADD_ROW(csv, .variant = "peer-lib", .ns = 1000, .status = "unchecked");
}

/* The expected table is the manual's example. */
static void a_small_run_shows_every_point(void **state) {
    (void)state;
    KLAB_LOCAL_TEXT(csv);
    add_small_run(csv);
    const char *device = "Test GPU (cuda)\n\n", *text = summary_at(csv, 120);
    assert_true(g_str_has_prefix(text, device));
    assert_contains(read_file(in_source("docs/table.md"), NULL), test_format("```\n%s```\n", text + strlen(device)));
}

static void a_narrow_terminal_keeps_the_figures_and_flags(void **state) {
    (void)state;
    KLAB_LOCAL_TEXT(csv);
    add_small_run(csv);
    ADD_ROW(csv, .variant = "tiled", .params = "n=2000", .knobs = "columns=2 depth=16 rows=128", .ns = 500);
    for (int width = 72; width <= 150; width++) {
        const char *text = summary_at(csv, width);
        require(longest_line(text) <= (size_t)width, "wider than %d: %s", width, text);
        assert_contains(text, "tiled columns=2 depth=16 rows=128");
        assert_contains(text, "n=2000");
        assert_contains(squeezed(text), " 4.00 1.00 G 110% copy o");
    }
    const char *narrow = squeezed(summary_at(csv, 80));
    assert_contains(narrow, "tiled 128 * 2.00 us t 4.00x 0.50x");
    assert_contains(narrow, "\nt = throttled: ");
    assert_contains(summary_at(csv, 1), "110% copy");
}

/* Each problem has four points of three variants. */
static const char *summary_of_problems(int count) {
    KLAB_LOCAL_TEXT(csv);
    for (int n = 1; n <= count; n++) {
        const char *params = test_format("k=7 n=%d", n);
        ADD_ROW(csv, .params = params, .variant = "baseline", .ns = 8000, .flags = "ungated");
        ADD_ROW(csv, .params = params, .variant = "tiled", .block = "64", .ns = 2000);
        ADD_ROW(csv, .params = params, .variant = "tiled", .block = "32", .status = "crashed");
        ADD_ROW(csv, .params = params, .variant = "peer-lib", .ns = 1000, .flags = "throttled");
    }
    return squeezed(summary_at(csv, 200));
}

static void the_detail_falls_as_the_run_grows(void **state) {
    (void)state;
    assert_contains(summary_of_problems(15), "\n tiled 32 (crashed)\n");
    for (int count = 16; count <= 20; count += 4) {
        const char *variants = summary_of_problems(count);
        assert_contains(variants, "blur k=7\n");
        assert_contains(variants, "\n n=16 baseline 8.00 us ungated 1.00x");
        assert_contains(variants, "\n tiled 64 (1 other failed) * 2.00 us 4.00x 0.50x");
        assert_lacks(variants, "tiled 32");
    }
    /* The peer's win shows as a ratio under 1, and each ratio has the flags of the time that is no longer shown. */
    const char *problems = summary_of_problems(21);
    assert_contains(problems, "\n n=21 tiled 64 (1 other failed) 2.00 us 4.00x ungated 0.50x throttled 500 M");
    assert_lacks(problems, "peer-lib");
}

static void one_problem_always_shows_every_variant(void **state) {
    (void)state;
    KLAB_LOCAL_TEXT(csv);
    for (int i = 1; i <= 70; i++)
        ADD_ROW(csv, .variant = test_format("v%d", i), .ns = 1000 * i);
    assert_contains(squeezed(summary_at(csv, 120)), "\n v70 70.0 us");
}

static void ceilings_take_a_line_unless_they_are_the_run(void **state) {
    (void)state;
    KLAB_LOCAL_TEXT(csv);
    ADD_ROW(csv, .name = "ceiling_copy", .variant = "slow", .ns = 4000);
    ADD_ROW(csv, .name = "ceiling_copy", .variant = "fast", .ns = 1000, .flags = "throttled");
    ADD_ROW(csv, .name = "ceiling_read", .variant = "sum", .status = "wrong");
    assert_contains(squeezed(summary_at(csv, 120)), "\n slow 4.00 us");
    ADD_ROW(csv, .variant = "tiled", .ns = 1000);
    assert_contains(summary_at(csv, 120), "(cuda)\nCeilings: copy 1.00 G cell/s (throttled), read (wrong)\n\nblur");
}

static void names_cannot_command_the_terminal(void **state) {
    (void)state;
    KLAB_LOCAL_TEXT(csv);
    ADD_ROW(csv, .name = "a\033[2J", .variant = "peer-\033[2J\nb", .params = "n=\033", .flags = "\033c", .ns = 1);
    ADD_ROW(csv, .name = "a\033[2J", .variant = "x", .ns = 1);
    for (int width = 20; width <= 200; width += 180) {
        assert_lacks(summary_at(csv, width), "\033");
        assert_contains(summary_at(csv, width), "peer-?[2J?b");
    }
}

static void the_published_runs_fit_the_terminal(void **state) {
    (void)state;
    const char *const runs[] = {"results/h200", "results/h200-files", "results/cpu"};
    for (size_t i = 0; i < KLAB_LENGTH(runs); i++) {
        KLAB_LOCAL_TABLE(results);
        assert_ok(klab_table_read(&results, in_source(test_format("%s/results.csv", runs[i]))));
        for (int width = 80; width <= 120; width += 20)
            assert_in_range(longest_line(summary_of(&results, width)), 60, width);
    }
}

static void energy_and_the_timer_show_where_they_were_asked_for(void **state) {
    (void)state;
    g_autoptr(GString) csv = g_string_new("case,variant,backend,params,cache,status,median_ns,device,timer,flags,"
                                          "joules,watts\n"
                                          "blur,tiled,cuda,n=8,cold,ok,2000,Test GPU,cupti,,0.00125,612.4\n"
                                          "blur,slow,cuda,n=8,cold,ok,9e6,Test GPU,cupti,,2.5,277\n");
    const char *text = squeezed(summary_at(csv, 120));
    assert_contains(text, "Test GPU (cuda, timed by CUPTI)");
    assert_contains(text, "time energy power");
    assert_contains(text, "2.00 us 1.25 mJ 612 W");
    assert_contains(text, "9.00 ms 2.50 J 277 W");
    g_string_replace(csv, "cupti,,0.00125,612.4", "cupti,cupti-timed,,", 0);
    g_string_replace(csv, "cupti,,2.5,277", "events,,,", 0);
    text = squeezed(summary_at(csv, 120));
    assert_contains(text, "Test GPU (cuda)");
    assert_contains(text, "2.00 us cupti-timed");
    assert_lacks(text, "energy");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_small_run_shows_every_point),
        scratch_test(a_narrow_terminal_keeps_the_figures_and_flags),
        scratch_test(the_detail_falls_as_the_run_grows),
        scratch_test(one_problem_always_shows_every_variant),
        scratch_test(ceilings_take_a_line_unless_they_are_the_run),
        scratch_test(energy_and_the_timer_show_where_they_were_asked_for),
        scratch_test(names_cannot_command_the_terminal),
        scratch_test(the_published_runs_fit_the_terminal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
