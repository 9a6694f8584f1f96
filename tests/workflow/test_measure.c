/* scripts/ci/measure, the workflow's step that builds and compares, mostly with a stand-in for klab. */
#include "tests/workflow/shell.h"

/* Commits `kernel`, and compares that with the commit before. */
static const char *measure(int status, const char *kind, const char *kernel) {
    return expect_shell(status,
                        test_format("rm -rf ../out; echo %s >kernel.txt; git commit -qam Next; KLAB_PULL_REQUEST=7 "
                                    "GITHUB_STEP_SUMMARY=../summary \"$SCRIPTS/ci/measure\" %s ../out",
                                    kernel, kind))
        .out;
}

static const char *comment(void) {
    return read_file("../out/comment.md", NULL);
}

static void leaves_the_comment_the_plot_and_the_page(void **state) {
    (void)state;
    enter_project();
    set_variable("KLAB_BACKEND", "cpu");
    set_variable("KLAB_ARGS", "'wave|bit' -a \"data=$(touch ran) *\"");
    const char *out = measure(0, "timing", "two");
    assert_contains(out, "base: one; new: two\n");
    assert_contains(out, "[--backend][cpu][wave|bit][-a][data=$(touch ran) *][--overwrite][--out]");
    assert_contains(comment(), "The verdict of ab.");
    assert_string_equal(read_file("../summary", NULL), comment());
    assert_string_equal(read_file("../out/regression.png", NULL), "picture\n");
    assert_string_equal(read_file("../out/pull-request", NULL), "7\n");
    assert_contains(read_file("../out/report/report.html", NULL), "/out/result/new/pair-0001/results.csv");
}

static void slower_and_undecided_both_fail(void **state) {
    (void)state;
    enter_project();
    measure(1, "timing", "slower");
    assert_true(klab_is_file("../out/report/report.html"));
    assert_contains(measure(2, "timing", "full"), "The page is incomplete.");
    measure(3, "timing", "noisy");
    assert_contains(comment(), "The verdict of ab.");
}

static void a_failed_build_still_has_a_comment(void **state) {
    (void)state;
    enter_project();
    measure(2, "timing", "'``` typo'");
    assert_contains(comment(), "\n    ``` typo\n    klab-against: the working tree did not build");
    measure(2, "timing", "mended");
    assert_contains(comment(), "klab-against: HEAD^1 (");
    set_variable("KLAB_SETUP_COMMAND", "false");
    measure(2, "occupancy", "three");
    assert_contains(comment(), "The setup command failed");
}

static void occupancy_excuses_only_a_base_without_the_command(void **state) {
    (void)state;
    enter_project();
    measure(1, "occupancy", "slower");
    assert_contains(comment(), "The verdict of compare.");
    assert_string_equal(read_file("../out/base/occupancy.csv", NULL), "sm_90\n");
    measure(2, "occupancy", "ancient");
    measure(0, "occupancy", "modern");
    assert_contains(comment(), "the base has no `klab occupancy`");
    measure(2, "occupancy", "unreadable");
    measure(2, "occupancy", "modern");
    assert_contains(comment(), "No occupancy comparison");
    measure(2, "occupancy", "unloadable");
    measure(2, "occupancy", "modern");
}

/* KLAB_BACKEND is cpu when `gpu-runner` is empty, as one from a repository variable is for a fork. */
static void cuda_files_do_not_pass_without_a_gpu(void **state) {
    (void)state;
    enter_project();
    set_variable("KLAB_BACKEND", "cpu");
    set_variable("KLAB_ARGS", "--backend cpu"); /* Beside a GPU runner, this adds the CPU variants. */
    shell("mkdir part; touch part/größe.cu; git add .");
    measure(2, "timing", "added");
    assert_contains(comment(), "no GPU runner");
    assert_contains(read_file("../summary", NULL), "`cpu-only: true`");
    assert_false(klab_is_file("../builds"));
    shell("git rm -qr part");
    measure(2, "timing", "removed");
    measure(0, "timing", "none");
    shell("git init -q ../lib; (cd ../lib; touch a.cuh; git add .; git commit -qm One); git submodule -q add ../lib");
    measure(2, "timing", "submodule");
    assert_contains(comment(), "no GPU runner");
}

static void cuda_variants_do_not_pass_without_a_gpu(void **state) {
    (void)state;
    enter_project();
    set_variable("KLAB_BACKEND", "cpu");
    measure(2, "timing", "gpu");
    assert_contains(comment(), "The cases have CUDA variants.");
    measure(2, "occupancy", "removed");
    assert_contains(comment(), "The cases have CUDA variants.");
    measure(2, "timing", "unlistable");
}

static void a_cuda_project_needs_a_gpu_runner_or_cpu_only(void **state) {
    (void)state;
    enter_project();
    shell("touch kernel.cu; git add .");
    set_variable("KLAB_BACKEND", "cuda");
    set_variable("KLAB_CPU_ONLY", "false");
    assert_contains(measure(0, "timing", "gpu"), "[--backend][cuda]");
    set_variable("KLAB_CPU_ONLY", "true");
    measure(2, "timing", "gpu both");
    assert_contains(comment(), "not both");
    set_variable("KLAB_BACKEND", "cpu");
    assert_contains(measure(0, "timing", "gpu"), "[--backend][cpu]");
}

static void enter_project_with_the_real_klab(const char *backend) {
    enter_project();
    set_variable("REAL_KLAB", in_build("klab"));
    set_variable("KLAB_BUILD_COMMAND", "grep -v typo kernel.txt; ln -sf \"$REAL_KLAB\" klab");
    set_variable("KLAB_BACKEND", backend);
    set_variable("KLAB_ARGS",
                 "^bitround$ -a n=4096 --suite quick --variant auto --rounds 2 --budget 0.01 --max-time 0.001");
}

static void the_real_klab_fails_on_a_runner_without_its_gpu(void **state) {
    (void)state;
    enter_project_with_the_real_klab("cuda");
    set_variable("CUDA_VISIBLE_DEVICES", "");
    measure(2, "timing", "two");
    assert_contains(comment(), "cannot use the GPU");
}

/* Any verdict will do, since the machine may be busy. */
static void the_real_klab_can_use_a_folder_again(void **state) {
    (void)state;
    enter_project_with_the_real_klab("cpu");
    set_variable("KLAB_CPU_ONLY", "true");
    const char *step = "\"$SCRIPTS/ci/measure\" timing ../out";
    shell("git commit -q --allow-empty -m Two");
    for (int turn = 0; turn < 2; turn++) {
        const finished run = run_shell(step);
        require(run.status != 2, "%s", run.out);
        assert_contains(comment(), "paired, with a worker each, over 2 rounds");
        assert_contains(read_file("../out/report/report.html", NULL), "<h2>bitround</h2>");
    }
    shell("echo typo >kernel.txt");
    expect_shell(2, step);
    assert_contains(comment(), "No timing comparison");
    assert_false(klab_is_file("../out/regression.png"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(leaves_the_comment_the_plot_and_the_page),
        scratch_test(slower_and_undecided_both_fail),
        scratch_test(a_failed_build_still_has_a_comment),
        scratch_test(occupancy_excuses_only_a_base_without_the_command),
        scratch_test(cuda_files_do_not_pass_without_a_gpu),
        scratch_test(cuda_variants_do_not_pass_without_a_gpu),
        scratch_test(a_cuda_project_needs_a_gpu_runner_or_cpu_only),
        scratch_test(the_real_klab_fails_on_a_runner_without_its_gpu),
        scratch_test(the_real_klab_can_use_a_folder_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
