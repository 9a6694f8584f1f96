/* klab-elastic on one slab: the original's results, the physics, and bad input. */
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
        assert_int_equal(strstr(run.err, "did not converge") != NULL, i > 0);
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

/* The author's set-up on n x n cells, with all that can be derived left out. */
static void use_round_pore(size_t n, double porosity, const char *load) {
    int8_t *mask = test_memory(n * n);
    float *k = test_memory(n * n * sizeof *k);
    float *g = test_memory(n * n * sizeof *g);
    for (size_t cell = 0; cell < n * n; cell++) {
        const size_t row = cell / n;
        const double x = (double)(cell % n) / (double)(n - 1) - 0.5;
        const double y = (double)row / (double)(n - 1) - 0.5;
        mask[cell] = (int8_t)(x * x + y * y >= porosity / M_PI);
        k[cell] = mask[cell] ? 1 : 0.01F;
        g[cell] = 0.01F * k[cell];
    }
    write_file("matrix.dat", mask, n * n);
    write_file("K.dat", k, n * n * sizeof *k);
    write_file("G.dat", g, n * n * sizeof *g);
    write_file("config.json", "{}", 2);
    configure(test_format("'matrix': 'matrix.dat', 'K': 'K.dat', 'G': 'G.dat', 'mesh_size': [%zu, %zu], 'rho0': 1, "
                          "'phys_size': [20, 20], 'niter': 1e5, 'eiter': 1e-10, 'output_step': 500, "
                          "'load_value': -1.5e-5, 'load_type': %s",
                          n, n, load));
}

static void a_homogeneous_block_starts_in_equilibrium(void **state) {
    (void)state;
    use_round_pore(33, 0, "[4, -2, 1]");
    configure("'output_step': 1, 'K': 3, 'G': 0.5");
    const char *out = solve(0, "out").out;
    assert_contains(out, "iterations : 1\n");
    assert_near(number_after(out, "error = "), 0, 1e-15);
    assert_near(number_after(out, "mean P     : "), 9e-5, 1e-10);
    assert_near(number_after(out, "K eff      : "), 3, 1e-6);
    assert_near(number_after(out, "G eff      : "), 0.5, 1e-6);
    assert_near(number_after(out, "G eff (xy) : "), 0.5, 1e-6);
}

static double bulk_modulus_miss(size_t n) {
    use_round_pore(n, 0.005, "[1, 1, 0]");
    const char *out = solve(0, "out").out;
    const double phi = number_after(out, "porosity   : ");
    assert_near(phi, 0.005, 5e-4);
    return fabs(number_after(out, "K eff      : ") / ((1 - phi) / (1 + phi / 0.01)) - 1);
}

static void a_round_pore_tends_to_the_known_bulk_modulus(void **state) {
    (void)state;
    const double coarse = bulk_modulus_miss(128);
    const double fine = bulk_modulus_miss(256);
    require(coarse < 0.05 && fine < 0.025 && fine < 0.7 * coarse, "off by %g at 128 and %g at 256", coarse, fine);
}

/* How far P is from its own mirror image in x, as a share of its peak. */
static double lopsidedness(const char *rule) {
    enum { N = 64 };
    use_round_pore(N, 0.02, "[1, 1, 0]");
    configure(test_format("'corner_mask': '%s'", rule));
    solve(0, rule);
    const field p = read_field(rule, "P", N, 0);
    double worst = 0;
    for (size_t i = 0; i < p.count; i++)
        worst = fmax(worst, fabs(p.values[i] - p.values[i / N * N + N - 1 - i % N]));
    return worst / peak_of(p);
}

static void only_the_any_rule_is_symmetric(void **state) {
    (void)state;
    assert_true(lopsidedness("original") > 0.1);
    assert_true(lopsidedness("any") < 1e-10);
}

static void left_out_numbers_are_the_authors(void **state) {
    (void)state;
    use_round_pore(40, 0.05, "[4, -2, 0]");
    configure("'niter': 200");
    solve(0, "derived");
    const double dx = 20.0 / 39;
    const double dt = 0.5 * dx / sqrt(1 + 4.0 * 0.01F / 3);
    configure(test_format("'dx': %.17g, 'dy': %.17g, 'dt': %.17g, 'dampx': %.17g, 'dampy': %.17g", dx, dx, dt,
                          2 / (dt * 40), 2 / (dt * 40)));
    solve(0, "given");
    assert_same_fields("derived", "given", 40, 0, 1e-12);
}

static void write_image(const char *header, const char *pore, const char *solid, size_t pixel_bytes) {
    KLAB_LOCAL_TEXT(image);
    size_t cells = 0;
    const char *mask = read_file("matrix.dat", &cells);
    klab_text_add(&image, "%s", header);
    for (size_t i = 0; i < cells; i++)
        klab_text_add_bytes(&image, mask[i] ? solid : pore, pixel_bytes);
    write_file("image.pgm", image.data, image.length);
}

static void an_image_serves_as_the_mask(void **state) {
    (void)state;
    const char *golden = use_golden("two-slabs");
    configure("'matrix': 'image.pgm', 'mesh_size': null");
    const char *const headers[] = {"P5\n48 40\n255\n", "P5 48 40 65535\n", "P2\n# a comment\n48 # another\n40\n9\n"};
    for (size_t i = 0; i < KLAB_LENGTH(headers); i++) {
        write_image(headers[i], i == 2 ? "0 " : "\0", i == 2 ? "7\n" : "\n", i == 0 ? 1 : 2);
        solve(0, "out");
        assert_same_fields("out", golden, 48, 0, 1e-10);
        assert_same_fields("out", golden, 48, 1, 1e-10);
    }
    configure("'K': 1, 'G': 1");
    write_image("P5\n48 41\n255\n", "\0", "x", 1);
    assert_contains(solve(2, "none").err, "image.pgm has 1920 bytes of pixels, but 48 x 41 need 1968");
    write_image("P2\n48 41\n1\n", "0 ", "1 ", 2);
    assert_contains(solve(2, "none").err, "no valid pixel at [0, 40]");
    write_image("P6\n48 40\n255\n", "\0", "x", 1);
    assert_contains(solve(2, "none").err, "no valid PGM header");
    write_image("P5\n48 40\n255\n", "\0", "x", 1);
    configure("'mesh_size': [40, 48]");
    assert_contains(solve(2, "none").err, "is 40 x 48, but image.pgm is 48 x 40");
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

int main(int argc, char **argv) {
    choose_backend(argc, argv);
    const struct CMUnitTest tests[] = {
        scratch_test(it_reproduces_the_original),
        scratch_test(checks_do_not_change_the_fields),
        scratch_test(a_homogeneous_block_starts_in_equilibrium),
        scratch_test(a_round_pore_tends_to_the_known_bulk_modulus),
        scratch_test(only_the_any_rule_is_symmetric),
        scratch_test(left_out_numbers_are_the_authors),
        scratch_test(an_image_serves_as_the_mask),
        scratch_test(bad_configs_are_named_before_any_work),
        scratch_test(bad_moduli_are_named_with_their_cell),
        scratch_test(an_absent_device_and_bad_usage_are_named),
        scratch_test(overflow_is_divergence_and_no_load_is_convergence),
        scratch_test(the_example_runs_as_shipped_and_plots),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
