/* A whole profile without a GPU: a case on the CPU, under a stand-in that prints what the real tools did on one.
 * The command itself refuses the CPU, so the tests enter just below it. This program is also the target. */
#include "harness/profile/ncu.h"
#include "harness/profile/profile.h"
#include "tests/profile/replayed_case.h"
#include "tests/profile/tables.h"

static const klab_case *const CASES[] = {&replayed_case, NULL};
static const char FOLDER[] = "50% of %p $(x)";

typedef struct ended {
    klab_status status;
    const char *text, *failures;
} ended;

/* `flags` are separated by spaces. */
static ended profile(const klab_profiler *profiler, const char *fault, bool overwrite, const char *flags) {
    static const klab_syntax SYNTAX = {.tables = {klab_selection_flags, klab_worker_flags, klab_run_flags},
                                       .passes_on = true};
    static const volatile sig_atomic_t never = 0;
    g_autofree char *self = realpath("/proc/self/exe", NULL);
    require(self, "cannot find this program");
    setenv("STAND_IN_TARGET", self, 1);
    setenv("STAND_IN_FAULT", fault, 1);

    KLAB_SCOPED(klab_catalog_free) klab_catalog catalog = {0};
    KLAB_SCOPED(klab_options_free) klab_command_options options = {0};
    KLAB_SCOPED(klab_supervisor_close) klab_supervisor supervisor = {0};
    KLAB_LOCAL_WORDS(words);
    KLAB_LOCAL_TEXT(text);
    static const klab_module THIS_PROGRAM = KLAB_THIS_MODULE(NULL);
    KLAB_SCOPED(klab_module_close) klab_loaded module = {0};
    assert_ok(klab_module_adopt(&module, &THIS_PROGRAM, CASES));
    const klab_invocation invocation = {.argv = (char *[]){self, "profile", "--", "left out", NULL},
                                        .module = &module,
                                        .catalog = &catalog,
                                        .interrupt = &never};
    assert_ok(klab_catalog_add(&catalog, CASES, false));
    klab_words_split(words, test_format("--backend=cpu --quiet --max-time=0.003 %s", flags), ' ');
    assert_ok(klab_options_parse(&options, &SYNTAX, (int)words->len, (char **)words->pdata));
    options.selection.hot |= profiler->is_trace;
    assert_ok(klab_supervisor_open(&supervisor, &invocation, &options, false));
    const klab_profile_settings settings = {profiler, in_source("tests/profile/stand-in"), FOLDER, overwrite};
    const klab_status status = klab_profile(&supervisor, settings, text);
    return (ended){status, test_format("%s", text->str), test_format("%s", supervisor.failures->str)};
}

static const char *in_folder(const char *name) {
    return test_format("%s/%s", FOLDER, name);
}

static void a_trace_is_read_back_call_by_call(void **state) {
    (void)state;
    const ended run = profile(&klab_nsys, "", false, "--variant=baseline,wrong");
    assert_ok(run.status);
    assert_contains(run.text, "    wave_baseline_step ");
    assert_contains(run.text, "9 of the trace's 15 operations");
    assert_contains(run.text, in_folder("trace.nsys-rep"));
    assert_contains(run.failures, "wrong: wave_step");
    assert_null(strstr(read_file(in_folder("trace.log"), NULL), "wrong"));
    assert_null(strstr(read_file("arguments", NULL), "left out"));

    KLAB_LOCAL_TABLE(table);
    assert_ok(klab_table_read(&table, in_folder("trace.csv")));
    assert_int_equal(table.rows, 3);
    const size_t call = profile_row(&table, "baseline", NULL);
    const size_t step = profile_row(&table, "baseline", "wave_baseline_step(");
    assert_near(klab_table_number(&table, step, "calls"), 3, 0);
    assert_near(klab_table_number(&table, step, "each_ns"), 35712, 0);
    assert_near(klab_table_number(&table, call, "sum_ns"), 38912, 0);
    assert_near(klab_table_number(&table, call, "span_ns"), 41056, 0);
    assert_true(klab_table_number(&table, call, "harness_ns") > 0 && klab_table_number(&table, call, "events_ns") > 0);
    assert_contains(klab_table_text(&table, call, "flags"), "fresh-inputs");
}

static void an_older_nsys_gives_the_same_table(void **state) {
    (void)state;
    assert_ok(profile(&klab_nsys, "2022.4", false, "--variant=baseline").status);
    KLAB_LOCAL_TABLE(table);
    assert_ok(klab_table_read(&table, in_folder("trace.csv")));
    assert_near(klab_table_number(&table, profile_row(&table, "baseline", NULL), "span_ns"), 41056, 0);
}

/* The DRAM bytes of the replayed call's first kernel, on a GPU of that architecture. `asked` gets ncu's arguments. */
static double dram_bytes_on(int arch, const char *fault, const char **asked) {
    static const volatile sig_atomic_t never = 0;
    const klab_point point = {0};
    klab_profiled profiled = {.point = &point, .job.request.name = "wave_step"};
    KLAB_LOCAL_WORDS(extra);
    KLAB_LOCAL_WORDS(words);
    const klab_batch batch = {.points = (klab_profiled *[]){&profiled},
                              .count = 1,
                              .arch = arch,
                              .tool = in_source("tests/profile/stand-in"),
                              .report = "report",
                              .scratch = ".",
                              .extra = extra,
                              .interrupt = &never};
    setenv("STAND_IN_FAULT", fault, 1);
    assert_ok(klab_ncu.arguments(&batch, "report", words));
    *asked = test_format("%s", klab_word(words, words->len - 1));
    assert_ok(klab_ncu.read(&batch, NULL));
    const double bytes = klab_ncu_figures_of(&profiled, profiled.kernels).dram_bytes;
    for (size_t i = 0; i < profiled.kernel_count; i++)
        g_free(profiled.kernels[i].name);
    g_free(profiled.kernels);
    return bytes;
}

static void each_gpu_is_asked_for_the_counters_that_it_has(void **state) {
    (void)state;
    const char *asked = NULL;
    assert_near(dram_bytes_on(120, "rtx50", &asked), 67279616 + 23815168, 0);
    assert_contains(asked, "duration.sum,dram__bytes_op_read.sum,dram__bytes_op_write.sum,l1tex");
    assert_true(isnan(dram_bytes_on(87, "", &asked)));
    assert_null(strstr(asked, "dram"));
}

static void counters_are_read_back_and_added_up(void **state) {
    (void)state;
    const ended run = profile(&klab_ncu, "", false, "--variant=baseline");
    assert_ok(run.status);
    assert_contains(run.text, "wave_baseline_step\n");
    assert_contains(run.text, "long_scoreboard 87%");
    const char *arguments = read_file("arguments", NULL);
    assert_contains(arguments, "\n--clock-control=none\n--cache-control=all\n");
    assert_null(strstr(arguments, "--kernel-id"));

    KLAB_LOCAL_TABLE(table);
    assert_ok(klab_table_read(&table, in_folder("counters.csv")));
    const size_t call = profile_row(&table, "baseline", NULL);
    const size_t step = profile_row(&table, "baseline", "::wave_baseline_step(wave_grid");
    assert_near(klab_table_number(&table, call, "dram_bytes"), 67279616 + 23815168 + 265728, 0);
    assert_near(klab_table_number(&table, call, "least_bytes"), 24 * 2048 * 2048, 0);
    assert_near(klab_table_number(&table, step, "load_sectors_per_request"), 7602176.0 / 786432, 1e-4);
    assert_near(klab_table_number(&table, step, "occupancy_pct"), 81.82, 1e-4);
    assert_near(klab_table_number(&table, step, "l2_hit_pct"), 50.45, 1e-4);
    assert_string_equal(klab_table_text(&table, call, "hints"), "");
}

static void a_call_that_is_wrong_under_the_profiler_gets_no_figures(void **state) {
    (void)state;
    const klab_profiler *const profilers[] = {&klab_nsys, &klab_ncu};
    for (size_t i = 0; i < KLAB_LENGTH(profilers); i++) {
        const ended run = profile(profilers[i], "", false, "--variant=baseline,idles");
        assert_ok(run.status);
        assert_contains(run.failures, "under the profiler: value[0] is 7, expected 8");
        assert_null(strstr(run.text, "idles"));
    }
    assert_contains(profile(&klab_nsys, "", true, "--variant=baseline,tires").failures, "under the profiler: value[0]");
    assert_fails(profile(&klab_nsys, "", true, "--variant=idles").status, KLAB_REFUSED, "no point could be profiled");
}

static void extra_arguments_replace_or_join_the_defaults(void **state) {
    (void)state;
    assert_ok(profile(&klab_nsys, "", false, "--variant=baseline -- -t cuda,nvtx,osrt").status);
    const ended run = profile(&klab_ncu, "", false, "--variant=baseline,unplanned -- --metrics a.sum --set full");
    assert_ok(run.status);
    assert_contains(run.text, "unplanned\n    the report has no launch of it");
    const char *arguments = read_file("arguments", NULL);
    assert_contains(arguments, "\n-t\ncuda,nvtx,osrt\n");
    assert_null(strstr(arguments, "--trace="));
    assert_contains(arguments, "\n--kernel-id=:.*::1\n--set\nfull\n--metrics=gpu__time");
    assert_contains(arguments, ",a.sum\n");
}

static void points_that_do_not_fit_together_get_more_reports(void **state) {
    (void)state;
    const ended run = profile(&klab_nsys, "", false, "--variant=baseline,large,huge");
    assert_ok(run.status);
    assert_contains(run.text, "there are 2 reports");
    assert_contains(run.text, "no room beside the profiler");
    assert_contains(read_file(in_folder("trace.log"), NULL), "/large/block=16x16/hot\n");
    assert_contains(read_file(in_folder("trace-2.log"), NULL), "tracing wave_step/nx=2048/ny=2048/steps=1/cpu/large/");
    assert_true(klab_is_file(in_folder("trace-2.nsys-rep")));
    assert_fails(profile(&klab_nsys, "", true, "--variant=huge").status, KLAB_NO_MEMORY, "smaller problem");
}

static void a_report_is_replaced_only_on_request(void **state) {
    (void)state;
    const char *const names[] = {"trace-2.nsys-rep", "trace-mine.nsys-rep", "counters.ncu-rep"};
    assert_ok(klab_make_folder(FOLDER));
    for (size_t i = 0; i < KLAB_LENGTH(names); i++)
        write_file(in_folder(names[i]), "old", 3);
    assert_fails(profile(&klab_nsys, "", false, "--variant=baseline").status, KLAB_INVALID, "--overwrite");
    assert_fails(profile(&klab_nsys, "", true, "--variant=wrong").status, KLAB_REFUSED, "nothing to profile");
    assert_string_equal(read_file(in_folder(names[0]), NULL), "old");
    assert_ok(profile(&klab_nsys, "", true, "--variant=baseline").status);
    for (size_t i = 0; i < KLAB_LENGTH(names); i++)
        assert_int_equal(klab_is_file(in_folder(names[i])), i > 0);
}

static void each_failure_names_its_remedy(void **state) {
    (void)state;
    const struct {
        const klab_profiler *profiler;
        const char *fault, *words;
    } failures[] = {{&klab_ncu, "counters", "NVreg_RestrictProfilingToAdminUsers=0"},
                    {&klab_ncu, "unwritten", "must match a kernel"},
                    {&klab_ncu, "empty", "the report is empty"},
                    {&klab_nsys, "importer", "apt install libdw1"},
                    {&klab_nsys, "empty", "the report is empty"},
                    {&klab_nsys, "tables", "cannot read its report: ERROR: Report 'gputrace' could not be found"},
                    {&klab_nsys, "option", "status 1: unrecognised option '--nonsense' (see "}};
    for (size_t i = 0; i < KLAB_LENGTH(failures); i++)
        assert_fails(profile(failures[i].profiler, failures[i].fault, true, "--variant=baseline").status, KLAB_FAULT,
                     failures[i].words);
    assert_false(klab_is_file(in_folder("trace.csv")));
}

/* In process, the time-out is the target's alone. */
static void a_point_that_hangs_under_the_profiler_is_named(void **state) {
    (void)state;
    assert_fails(profile(&klab_nsys, "", false, "--variant=hangs --in-process --timeout=1").status, KLAB_FAULT,
                 "/cpu/hangs/hot / time-out");
}

int main(int argc, char **argv) {
    if (argc > 1)
        return klab_main(argc, argv, CASES);
    const struct CMUnitTest tests[] = {
        scratch_test(a_trace_is_read_back_call_by_call),
        scratch_test(an_older_nsys_gives_the_same_table),
        scratch_test(each_gpu_is_asked_for_the_counters_that_it_has),
        scratch_test(counters_are_read_back_and_added_up),
        scratch_test(a_call_that_is_wrong_under_the_profiler_gets_no_figures),
        scratch_test(extra_arguments_replace_or_join_the_defaults),
        scratch_test(points_that_do_not_fit_together_get_more_reports),
        scratch_test(a_report_is_replaced_only_on_request),
        scratch_test(each_failure_names_its_remedy),
        scratch_test(a_point_that_hangs_under_the_profiler_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
