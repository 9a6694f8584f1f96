/* klab-elastic on one slab: the original's results, and bad input. */
#include <stdio.h>
#include <unistd.h>

#include "tests/support/elastic_runs.h"

static void it_reproduces_the_original(void **state) {
    (void)state;
    const char *const names[] = {"converged", "pore-shear", "two-slabs"};
    for (size_t i = 0; i < KLAB_LENGTH(names); i++) {
        const char *golden = use_golden(names[i]);
        const finished run = solve(0, names[i]);
        assert_same_iterations(run.out, read_file(test_format("%s/stdout", golden), NULL));
        assert_contains(run.out, " ms\nbandwidth  : ");
        assert_null(strstr(run.err, "did not converge"));
        for (size_t slab = 0; slab <= i / 2; slab++)
            assert_same_fields(names[i], golden, i == 0 ? 40 : 48, slab, 1e-10);
    }
}

static void checks_do_not_change_the_fields(void **state) {
    (void)state;
    const char *golden = use_golden("pore-shear");
    const int steps[] = {1, 2, 77, 1000};
    for (size_t i = 0; i < KLAB_LENGTH(steps); i++) {
        configure(test_format("'output_step': %d", steps[i]));
        assert_contains(solve(0, "out").out, "iterations : 300\n");
        assert_same_fields("out", golden, 48, 0, 1e-10);
    }
}

static void left_out_numbers_are_the_authors(void **state) {
    (void)state;
    use_round_pore(40, 0.05, "[4, -2, 0]");
    configure("'niter': 200, 'eiter': 0");
    solve(0, "derived");
    const double dx = 20.0 / 39;
    const double dt = 0.5 * dx / sqrt(1 + 4.0 * 0.01F / 3);
    configure(test_format("'dx': %.17g, 'dy': %.17g, 'dt': %.17g, 'dampx': %.17g, 'dampy': %.17g", dx, dx, dt,
                          2 / (dt * 40), 2 / (dt * 40)));
    solve(0, "given");
    assert_same_fields("derived", "given", 40, 0, 1e-12);
}

static void assert_refused(const char *words) {
    const finished run = solve(2, "none");
    assert_contains(run.err, words);
    assert_string_equal(run.out, "");
    assert_int_not_equal(access("none", F_OK), 0);
}

static void bad_configs_are_named_before_any_work(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"'niter': null", "\"niter\" is missing"},
        {"'mesh_size': null", "\"mesh_size\" is missing"},
        {"'dampz': 1", "did you mean"},
        {"'niter': '300'", "\"niter\" must be a whole number"},
        {"'output_step': 0", "\"output_step\" must be"},
        {"'mesh_size': [48.5, 40]", "\"mesh_size\" must be a list of 2"},
        {"'load_type': [1, 1]", "\"load_type\" must be a list of 3"},
        {"'corner_mask': 'all'", "\"corner_mask\" must be"},
        {"'pore': 'black'", "\"pore\" must be a number"},
        {"'pore': 1, 'threshold': 1", "not both"},
        {"'devices': []", "\"devices\" must be"},
        {"'devices': [0, -1]", "\"devices\" must be"},
        {"'devices': [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]", "40 rows are too few for 11 slabs"},
        {"'rho0': 0", "\"rho0\" must be a positive"},
        {"'G': -1", "\"G\" must be"},
        {"'K': 0, 'G': 0", "zero everywhere"},
        {"'K': 'absent.dat'", "cannot read absent.dat"},
        {"'K': '.'", "not a regular file"},
        {"'G': 'matrix.dat'", "matrix.dat has 1920 bytes, but 48 x 40 cells of float32 need 7680"},
        {"'mesh_size': [48, 39]", "matrix.dat has 1920 bytes"},
        {"'dt': 0.3", "\"dt\" = 0.3 is unstable"},
        {"'dampy': 10", "is unstable"},
        {"'mesh_size': [1000000, 1000000]", "1000000 x 1000000 does not fit"},
        {"'mesh_size': [2e9, 2e9]", "does not fit"},
    };
    for (size_t i = 0; i < KLAB_LENGTH(cases); i++) {
        use_golden("pore-shear");
        configure(cases[i][0]);
        assert_refused(cases[i][1]);
    }
    write_file("config.json", "{\n\"niter\": }", 12);
    assert_refused("config.json: line 2");
    write_file("config.json", "\xef\xbb\xbf{}", 5);
    assert_refused("\"matrix\" is missing");
}

static void bad_moduli_are_named_with_their_cell(void **state) {
    (void)state;
    const float values[] = {NAN, -1, INFINITY};
    for (size_t i = 0; i < KLAB_LENGTH(values); i++) {
        use_golden("two-slabs");
        size_t bytes = 0;
        float *g = (float *)read_file("G.dat", &bytes);
        g[37 * 48 + 5] = values[i];
        write_file("G.dat", g, bytes);
        assert_refused(test_format("G.dat has %g at [5, 37]", values[i]));
    }
}

static void an_absent_device_and_bad_usage_are_named(void **state) {
    (void)state;
    use_golden("pore-shear");
    configure("'devices': 4096");
    assert_contains(expect_exit(2, in_build("klab-elastic"), "--backend=cuda", "config.json").err, "device 4096");
    assert_contains(expect_exit(2, ELASTIC).err, "give a config file");
    assert_contains(expect_exit(2, ELASTIC, "--plto").err, "--plot");
    assert_contains(expect_exit(0, ELASTIC, "--help").out, "corner_mask");
    configure("'devices': 0");
    assert_contains(solve(2, "K.dat").err, "cannot create the folder K.dat");
}

static void overflow_is_divergence_and_no_load_is_convergence(void **state) {
    (void)state;
    use_golden("pore-shear");
    configure("'load_value': 1e308");
    assert_contains(solve(1, "out").err, "diverged");
    assert_false(klab_is_file("out/P_48_p0.dat"));
    configure("'load_value': 0");
    assert_contains(solve(0, "out").out, "iterations : 100\n");
}

static void the_example_runs_as_shipped_and_plots(void **state) {
    (void)state;
    assert_int_equal(symlink(in_source("examples"), "examples"), 0);
    const finished run = expect_exit(0, in_build("klab-elastic"), "-q", "examples/elastic/config.json");
    assert_string_equal(run.err, "");
    assert_int_equal(read_field(".", "Uy", 64, 0).count, 64 * 65);
    if (run_program("sh", "-c", "command -v gnuplot").status != 0)
        skip();
    expect_exit(0, ELASTIC, "examples/elastic/config.json", "--plot", "--out", "it's here");
    assert_memory_equal(read_file("it's here/fields_64.png", NULL), "\x89PNG", 4);
    assert_string_equal(expect_exit(0, "sh", "-c", "ls -A it*here | wc -l").out, "7\n");
}

static void only_a_short_run_takes_the_cpu_by_default(void **state) {
    (void)state;
    use_round_pore(40, 0.05, "[4, -2, 0]");
    configure("'niter': 20, 'eiter': 0, 'devices': null");
    assert_contains(expect_exit(0, in_build("klab-elastic"), "config.json").err, "on cpu");
    if (test_backend() != KLAB_CUDA)
        return;
    configure("'devices': 0");
    assert_contains(expect_exit(0, in_build("klab-elastic"), "config.json").err, "on cuda");
    configure("'niter': 100000, 'output_step': 100000, 'devices': null");
    assert_contains(expect_exit(0, in_build("klab-elastic"), "config.json").err, "on cuda");
}

int main(int argc, char **argv) {
    choose_backend(argc, argv);
    const struct CMUnitTest tests[] = {
        scratch_test(it_reproduces_the_original),
        scratch_test(checks_do_not_change_the_fields),
        scratch_test(left_out_numbers_are_the_authors),
        scratch_test(bad_configs_are_named_before_any_work),
        scratch_test(bad_moduli_are_named_with_their_cell),
        scratch_test(an_absent_device_and_bad_usage_are_named),
        scratch_test(overflow_is_divergence_and_no_load_is_convergence),
        scratch_test(the_example_runs_as_shipped_and_plots),
        scratch_test(only_a_short_run_takes_the_cpu_by_default),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
