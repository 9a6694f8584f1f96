/* klab report's HTML page, its histories and its occupancy plots, on made-up runs. */
#include <math.h>
#include <string.h>

#include "base/io/table.h"
#include "harness/report/duration.h"
#include "tests/support/support.h"

typedef struct point {
    const char *name, *variant, *block, *status, *device;
    int steps;
    double rate;
} point;

/* A run of problems of 1000 cells, whose limit is 10 G cell-steps a second. `points` ends with {0}. */
static void write_points(const char *folder, const char *commit, int day, const point *points) {
    KLAB_LOCAL_TEXT(csv);
    g_string_append(csv, "case,variant,device,backend,params,series,block,cache,size,items,bytes,flops,median_ns,"
                         "items_per_s,limit_pct,limit_by,occupancy_pct,item,commit,date,reason,status\n");
    for (const point *p = points; p->variant; p++) {
        const int steps = p->steps ? p->steps : 1;
        const double rate = p->status ? NAN : p->rate;
        klab_csv_text(csv, p->name ? p->name : "blur");
        klab_csv_text(csv, p->variant);
        klab_csv_text(csv, p->device ? p->device : "Test GPU");
        g_string_append_printf(csv, "cuda,n=1000 steps=%d,steps=%d,%s,cold,1000,%d,8000,0,", steps, steps,
                               p->block ? p->block : "", 1000 * steps);
        klab_csv_number(csv, 1e12 * steps / rate, 9);
        klab_csv_number(csv, rate, 9);
        klab_csv_number(csv, rate / 1e8, 9);
        g_string_append_printf(csv, "copy,%s,cell-step,%s,2026-01-%02dT00:00:00Z,%s,%s\n", p->block ? "50" : "", commit,
                               day, p->status ? "out[3] is <nan>" : "", p->status ? p->status : "ok");
    }
    assert_ok(klab_make_folder(folder));
    assert_ok(klab_file_write(test_format("%s/results.csv", folder), csv));
}
#define write_run(folder, commit, day, ...) write_points(folder, commit, day, (const point[]){__VA_ARGS__, {0}})

static const char *output_of(finished program) {
    return program.out;
}
#define report(...) output_of(expect_exit(0, in_build("klab"), "report", __VA_ARGS__))
#define report_without_gnuplot(...)                                                                                    \
    output_of(expect_exit(0, "env", "PATH=nowhere", in_build("klab"), "report", __VA_ARGS__))

static void need_gnuplot(void) {
    if (run_program("env", "gnuplot", "--version").status != 0)
        skip();
}

static size_t count_of(const char *text, const char *words) {
    size_t count = 0;
    for (; (text = strstr(text, words)); text++)
        count++;
    return count;
}

static void the_summary_leads_with_failures(void **state) {
    (void)state;
    write_run("run", "abc", 1, {.variant = "baseline", .rate = 1e9}, {.variant = "tiled", .block = "128", .rate = 4e9},
              {.variant = "tiled", .steps = 2, .rate = 2e9}, {.variant = "broken", .status = "wrong"});
    assert_contains(report_without_gnuplot("run"), "Page: run/plots/report.html");
    const char *page = read_file("run/plots/report.html", NULL);
    assert_contains(page, "4 points: 3 ok, 1 wrong");
    assert_contains(page, "gnuplot was not installed");
    const char *failure = strstr(page, "blur</a><td>wrong<td>broken");
    assert_non_null(failure);
    assert_contains(failure, "out[3] is &lt;nan&gt;");
    assert_contains(failure, "blur</a><td>n=1000 steps=1<td>tiled 128<td data-n=\"250\">250 ns<td data-n=\"4\">4.00x"
                             "<td data-n=\"40\">40% copy<td data-n=\"4e+09\">4.00 G cell-step/s"
                             "<td data-n=\"3.2e+10\">32.0");
}

static void a_late_row_stands_with_its_problem(void **state) {
    (void)state;
    write_run("run", "abc", 1, {.variant = "tiled", .rate = 4e9}, {.variant = "tiled", .steps = 2, .rate = 4e9},
              {.variant = "peer-x", .rate = 1e9});
    report_without_gnuplot("run");
    const char *points = strstr(read_file("run/plots/report.html", NULL), "All points");
    assert_non_null(points);
    assert_int_equal(count_of(points, "<td>tiled"), 2);
    const char *late = strstr(points, "steps=1<td>peer-x");
    assert_non_null(late);
    assert_contains(late, "steps=2<td>tiled");
}

static void a_run_of_failures_has_a_page(void **state) {
    (void)state;
    write_run("run", "abc", 1, {.variant = "broken", .status = "crashed"});
    assert_contains(expect_exit(2, in_build("klab"), "report", "run").err, "run/plots/report.html lists its points");
    assert_contains(read_file("run/plots/report.html", NULL), "Failures (1)");
}

static void describes_the_machine_of_a_published_run(void **state) {
    (void)state;
    report_without_gnuplot(in_source("results/h200"), "--out", "out");
    assert_contains(read_file("out/report.html", NULL), "sm_90, 132 SMs");

    write_run("run", "abc", 1, {.variant = "tiled", .rate = 1e9});
    write_file("run/run.json", "{", 1);
    assert_contains(report_without_gnuplot("run"), "The machine is not described: run/run.json, line 1");
    assert_contains(read_file("run/plots/report.html", NULL), "<dd>Test GPU</dd>");
}

static void the_page_holds_its_plots_and_names_stay_text(void **state) {
    (void)state;
    need_gnuplot();
    const char *name = "\"><script>&#x]]>`touch ran`";
    write_run("a", "<script>", 1, {.name = name, .variant = name, .device = name, .block = "64", .rate = 1e9});
    assert_contains(report("a", "a", "--out=out"), "(3, ");
    const char *page = read_file("out/report.html", NULL);
    assert_int_equal(count_of(page, "<script"), 1);
    assert_int_equal(count_of(page, " src="), 3);
    assert_int_equal(count_of(page, " src=\"data:image/svg+xml,%3C?xml"), 3);
    assert_int_equal(count_of(page, " href="), count_of(page, " href=\"#"));
    assert_contains(page, "<h2>&quot;&gt;&lt;script&gt;&amp;#x]]&gt;`touch ran`</h2>");
    assert_contains(page, "%22%3E%26lt;script%3E%26amp;%23x]]%26gt;%60touch ran%60: history by commit");
    assert_false(klab_is_file("ran"));
}

static void plots_occupancy_at_the_swept_problem(void **state) {
    (void)state;
    need_gnuplot();
    write_run("run", "abc", 1, {.variant = "tiled", .block = "32", .rate = 9e9},
              {.variant = "tiled", .block = "64", .steps = 8, .rate = 5e9},
              {.variant = "tiled", .block = "128", .steps = 8, .rate = 7e9},
              {.name = "fill", .variant = "library", .rate = 1e9});
    report("run");
    const char *plot = read_file("run/plots/occupancy-blur-cuda-cold.svg", NULL);
    assert_contains(plot, "n=1000 steps=8");
    assert_contains(plot, "tiled (best at 128)");
    assert_false(klab_is_file("run/plots/occupancy-fill-cuda-cold.svg"));
    assert_contains(read_file("run/plots/bars-blur-cuda-cold.svg", NULL), "steps=8 (1 k cells)");
    assert_contains(read_file("run/plots/bars-blur-cuda-cold.svg", NULL), "steps=1 (1 k cells)");
    expect_exit(0, "env", "gnuplot", "-d", "-c", "run/plots/occupancy.gp", "run/results.csv", "mine.svg", "blur",
                "cuda", "cold", "steps=1");
    assert_contains(read_file("mine.svg", NULL), "tiled (best at 32)");
}

static void write_history(void) {
    write_run("first", "zzz", 1, {.variant = "tiled", .block = "64", .rate = 100},
              {.variant = "tiled", .block = "128", .rate = 200}, {.name = "dropped", .variant = "tiled", .rate = 7});
    write_run("failing", "mmm", 2, {.variant = "tiled", .status = "wrong"});
    write_run("repeat", "zzz", 3, {.variant = "tiled", .rate = 220});
    write_run("elsewhere", "mmm", 4, {.variant = "tiled", .device = "Other GPU", .rate = 50});
    write_run("edit-1", "aaa-dirty", 5, {.variant = "tiled", .rate = 300});
    write_run("edit-2", "aaa-dirty", 6, {.variant = "tiled", .rate = 420});
}
#define HISTORY "repeat", "edit-2", "elsewhere", "first", "edit-1", "failing"

static void a_history_goes_by_date_and_device(void **state) {
    (void)state;
    write_history();
    report_without_gnuplot(HISTORY);
    const char *csv = read_file("edit-2/plots/history.csv", NULL);
    const char *const rows[] = {
        "Test GPU,cell-step,1,zzz,2026-01-01T00:00:00Z,2,210,200,220,ok",
        "Test GPU,cell-step,2,mmm,2026-01-02T00:00:00Z,,,,,failed",
        "Test GPU,cell-step,3,aaa-dirty,2026-01-05T00:00:00Z,1,300,300,300,ok",
        "Test GPU,cell-step,4,aaa-dirty,2026-01-06T00:00:00Z,1,420,420,420,ok",
        "Other GPU,cell-step,2,mmm,2026-01-02T00:00:00Z,1,50,50,50,ok",
    };
    for (size_t i = 0; i < KLAB_LENGTH(rows); i++)
        assert_contains(csv, rows[i]);
    assert_contains(read_file("edit-2/plots/report.html", NULL), "Commit aaa-dirty. 2026-01-06");
    assert_contains(expect_exit(2, in_build("klab"), "report", "first", "absent").err, "cannot find the run absent");
}

static void a_history_leaves_out_folders_that_are_not_runs(void **state) {
    (void)state;
    write_history();
    assert_ok(klab_make_folder("a-profile"));
    assert_contains(report_without_gnuplot("a-profile", HISTORY), "Left out, since it has no results.csv: a-profile");
    assert_contains(read_file("edit-2/plots/history.csv", NULL), "cell-step,1,zzz,");
    assert_contains(expect_exit(2, in_build("klab"), "report", "a-profile").err, "a-profile is not a run");
}

static void plots_a_history_for_each_device(void **state) {
    (void)state;
    need_gnuplot();
    write_history();
    report(HISTORY, "--out=out");
    const char *plot = read_file("out/history-blur-cuda-cold-test-gpu.svg", NULL);
    const char *const in_order[] = {"last best: 420 cell-steps/s", ">+100%<", ">zzz<", ">mmm<", ">aaa-dirty<"};
    const char *rest = plot;
    for (size_t i = 0; i < KLAB_LENGTH(in_order); rest = strstr(rest, in_order[i++]))
        assert_contains(rest, in_order[i]);
    assert_contains(plot, "wrong or crashed");
    assert_null(strstr(read_file("out/history-blur-cuda-cold-other-gpu.svg", NULL), "zzz"));
    assert_contains(read_file("out/report.html", NULL), "<h2>dropped</h2>\n<p>The newest run does not have");
    expect_exit(0, "env", "gnuplot", "-d", "-c", "out/history.gp", "out/history.csv", "mine.svg", "blur", "cuda",
                "cold", "Test GPU");
    assert_string_equal(read_file("mine.svg", NULL), plot);
}

static void a_long_sweep_has_every_row(void **state) {
    (void)state;
    enum { POINTS = 10000 };
    point *points = test_memory((POINTS + 1) * sizeof *points);
    for (int i = 0; i < POINTS; i++)
        points[i] = (point){.variant = "tiled", .steps = i + 1, .rate = 1e9};
    write_points("run", "abc", 1, points);
    assert_null(strstr(report_without_gnuplot("run"), "Left out"));
    assert_int_equal(count_of(read_file("run/plots/report.html", NULL), "<td>tiled<td>ok"), POINTS);
}

static void problems_on_no_curve_get_few_pages_of_bars(void **state) {
    (void)state;
    KLAB_LOCAL_TEXT(csv);
    g_string_append(csv, "case,variant,backend,params,block,cache,size,items,bytes,flops,items_per_s,limit_pct,device,"
                         "item,series,status\n");
    for (int n = 100000; n < 101000; n++)
        g_string_append_printf(csv, "blur,tiled,cpu,m=%d n=%d,,cold,%d,%d,0,0,1e9,,Test CPU,cell,,ok\n", n + 1, n, n,
                               n);
    assert_ok(klab_file_write("results.csv", csv));
    assert_contains(report_without_gnuplot("results.csv"), "Left out: 93 plots"); /* Of 125 pages of bars. */
    assert_null(strstr(report_without_gnuplot("results.csv", "--all-plots"), "Left out"));
}

static void a_time_keeps_its_digits_where_it_rounds_up(void **state) {
    (void)state;
    KLAB_LOCAL_TEXT(text);
    const double times[] = {5, 999.4, 999.6, 9996, 12345e3, 2e12, NAN};
    for (size_t i = 0; i < KLAB_LENGTH(times); i++) {
        klab_add_duration(text, times[i], 3);
        g_string_append(text, ";");
    }
    klab_add_duration(text, 999.6, 4);
    assert_string_equal(text->str, "5.00 ns;999 ns;1.00 us;10.0 us;12.3 ms;2000 s;;999.6 ns");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(the_summary_leads_with_failures),
        scratch_test(a_late_row_stands_with_its_problem),
        scratch_test(a_run_of_failures_has_a_page),
        scratch_test(describes_the_machine_of_a_published_run),
        scratch_test(the_page_holds_its_plots_and_names_stay_text),
        scratch_test(plots_occupancy_at_the_swept_problem),
        scratch_test(a_history_goes_by_date_and_device),
        scratch_test(a_history_leaves_out_folders_that_are_not_runs),
        scratch_test(plots_a_history_for_each_device),
        cmocka_unit_test(a_time_keeps_its_digits_where_it_rounds_up),
        scratch_test(a_long_sweep_has_every_row),
        scratch_test(problems_on_no_curve_get_few_pages_of_bars),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
