/* klab-elastic's physics: effective moduli against known ones, and which loads and runs give them. */
#include "tests/support/elastic_runs.h"

/* Row by row: the stresses xx, yy and xy under the three unit strains. */
static const double *stiffness_in(const char *out) {
    const char *const labels[] = {"stress xx  :", "stress yy  :", "stress xy  :"};
    double *matrix = test_memory(9 * sizeof *matrix);
    for (size_t row = 0; row < 3; row++) {
        assert_contains(out, labels[row]);
        char *at = strstr(out, labels[row]) + strlen(labels[row]);
        for (size_t column = 0; column < 3; column++)
            matrix[3 * row + column] = strtod(at, &at);
    }
    return matrix;
}

#define find_moduli(status) expect_exit(status, ELASTIC, "config.json", "--moduli")

static void a_homogeneous_block_has_its_own_moduli(void **state) {
    (void)state;
    use_round_pore(33, 0, "[4, -2, 1]");
    configure("'output_step': 1, 'K': 3, 'G': 0.75");
    const char *out = solve(0, "out").out;
    assert_contains(out, "iterations : 1\n");
    assert_near(number_after(out, "error = "), 0, 1e-15);
    assert_near(number_after(out, "mean P     : "), 9e-5, 1e-10);
    configure("'load_value': null, 'load_type': null, 'phys_size': [2, 3]");
    out = find_moduli(0).out;
    assert_all_near(stiffness_in(out), ((double[]){4, 2.5, 0, 2.5, 4, 0, 0, 0, 0.75}), 9, 1e-6);
    assert_near(number_after(out, "K eff      : "), 3, 1e-6);
    assert_near(number_after(out, "G eff      : "), 0.75, 1e-6);
    assert_near(number_after(out, "G eff (xy) : "), 0.75, 1e-6);
    assert_false(klab_is_file("xx/P_33_p0.dat"));
}

/* Two layers along x with the same K - 2G/3 = 1, and K + 4G/3 = 4 and 7. Along them the stiffness is the plain mean.
 * Across them it is the harmonic mean, but for the fixed ends of the strip. */
static void layers_have_the_backus_averages(void **state) {
    (void)state;
    enum { NX = 300, NY = 10, CELLS = NX * NY };
    float k[CELLS];
    float g[CELLS];
    int8_t mask[CELLS];
    for (size_t i = 0; i < CELLS; i++) {
        mask[i] = 1;
        g[i] = i < CELLS / 2 ? 1.5F : 3;
        k[i] = i < CELLS / 2 ? 2 : 3;
    }
    use_round_pore(4, 0, "[0, 0, 0]");
    write_file("matrix.dat", mask, sizeof mask);
    write_file("K.dat", k, sizeof k);
    write_file("G.dat", g, sizeof g);
    configure("'mesh_size': [300, 10], 'phys_size': [299, 9]");
    const double *found = stiffness_in(find_moduli(0).out);
    assert_all_near(found, ((double[]){5.5, 1, 0}), 3, 1e-6);
    assert_near(found[4], 2 / (1 / 4.0 + 1 / 7.0), 0.02);
    assert_near(found[8], 9 / (4 / 1.5 + 1 / 2.25 + 4 / 3.0), 0.02); /* The corners between the layers take the mean. */
}

/* The matrix is from a direct sparse solution of the same equations, written apart from klab. */
static void a_crack_has_the_stiffness_of_a_direct_solution(void **state) {
    (void)state;
    const double direct[] = {1.3806998,  0.4093538,  -0.3918025, 0.4093538, 1.6000357,
                             -0.3818645, -0.3918025, -0.3818645, 0.5445802};
    use_sample("mixed.json", "crack.pgm");
    assert_all_near(stiffness_in(find_moduli(0).out), direct, 9, 2e-6);
    configure("'devices': [0, 0]");
    assert_all_near(stiffness_in(solve(0, "out", "--moduli").out), direct, 9, 2e-6);
    assert_int_equal(read_field("out/xy", "P", 16, 1).count, 16 * 9);
    configure("'devices': 0");
    assert_contains(solve(2, "out", "--moduli").err, "out/xx/P_16_p1.dat");
}

static void only_its_own_load_gives_a_modulus(void **state) {
    (void)state;
    use_sample("shear.json", "crack.pgm");
    assert_near(number_after(solve(0, "out").out, "G eff (xy) : "), 0.545, 5e-4);
    use_sample("mixed.json", "crack.pgm");
    const finished mixed = solve(0, "out");
    assert_null(strstr(mixed.out, " eff"));
    assert_contains(mixed.err, "--moduli");

    const char *all = find_moduli(0).out;
    const char *const loads[][2] = {{"[3, 3, 0]", "K eff      : "},
                                    {"[-2, 2, 0]", "G eff      : "},
                                    {"[0, 0, 5]", "G eff (xy) : "},
                                    {"[1, 0, 0]", NULL},
                                    {"[1, 1, 1]", NULL},
                                    {"[4, -2, 0]", NULL},
                                    {"[0, 0, 0]", NULL}};
    for (size_t i = 0; i < KLAB_LENGTH(loads); i++) {
        configure(test_format("'load_type': %s", loads[i][0]));
        const char *out = solve(0, "out").out;
        const char *first = strstr(out, " eff");
        assert_null(loads[i][1] && first ? strstr(first + 1, " eff") : first);
        if (loads[i][1])
            assert_near(number_after(out, loads[i][1]), number_after(all, loads[i][1]), 1e-6);
    }
}

static void a_run_that_has_not_settled_gives_none(void **state) {
    (void)state;
    use_sample("shear.json", "crack.pgm");
    configure("'niter': 20");
    const finished missed = solve(3, "missed");
    assert_contains(missed.err, "did not converge");
    assert_null(strstr(missed.out, " eff"));
    assert_null(strstr(find_moduli(3).out, "stiffness"));

    configure("'eiter': 0");
    assert_null(strstr(solve(0, "fixed").out, " eff"));
    assert_same_fields("missed", "fixed", 16, 0, 0);
    assert_contains(find_moduli(2).err, "\"eiter\" must be positive");
    configure("'niter': 1001");
    const char *out = solve(0, "fixed").out;
    assert_contains(out, "iterations : 1001\n");
    assert_near(number_after(out, "G eff (xy) : "), 0.545, 5e-4);
}

/* Relative to that of a thick-walled tube with the same porosity, in which K = 1 and G = 0.01. */
static double bulk_modulus_miss(size_t n, const char *rule) {
    use_round_pore(n, 0.005, "[1, 1, 0]");
    configure(test_format("'corner_mask': %s", rule));
    const char *out = solve(0, "out").out;
    const double phi = number_after(out, "porosity   : ");
    assert_near(phi, 0.005, 5e-4);
    return number_after(out, "K eff      : ") / ((1 - phi) / (1 + phi * (1 + 0.01 / 3) / 0.01)) - 1;
}

/* The error of the pore's staircase is of first order, so twice the fine miss less the coarse one is the limit. */
static void a_round_pore_tends_to_the_known_bulk_modulus(void **state) {
    (void)state;
    const double coarse = bulk_modulus_miss(128, "null");
    const double fine = bulk_modulus_miss(256, "null");
    assert_near(fine / coarse, 0.5, 0.05);
    assert_near(2 * fine - coarse, 0, 0.005);
    assert_near(fine, 0, 0.035);
}

static void so_it_does_under_the_original_rule(void **state) {
    (void)state;
    const double coarse = fabs(bulk_modulus_miss(128, "'original'"));
    const double fine = fabs(bulk_modulus_miss(256, "'original'"));
    require(coarse < 0.05 && fine < 0.025 && fine < 0.7 * coarse, "off by %g at 128 and %g at 256", coarse, fine);
}

/* How far P is from its own mirror image in x, as a share of its peak. */
static double lopsidedness(const char *rule) {
    enum { N = 64 };
    use_round_pore(N, 0.02, "[1, 1, 0]");
    configure(test_format("'corner_mask': %s", rule));
    solve(0, "out");
    const field p = read_field("out", "P", N, 0);
    double worst = 0;
    for (size_t i = 0; i < p.count; i++)
        worst = fmax(worst, fabs(p.values[i] - p.values[i / N * N + N - 1 - i % N]));
    return worst / peak_of(p);
}

static void the_default_rule_is_symmetric(void **state) {
    (void)state;
    assert_true(lopsidedness("null") < 1e-10);
    assert_true(lopsidedness("'any'") < 1e-10);
    assert_true(lopsidedness("'original'") > 0.1);
}

int main(int argc, char **argv) {
    choose_backend(argc, argv);
    const struct CMUnitTest tests[] = {
        scratch_test(a_homogeneous_block_has_its_own_moduli),
        scratch_test(layers_have_the_backus_averages),
        scratch_test(a_crack_has_the_stiffness_of_a_direct_solution),
        scratch_test(only_its_own_load_gives_a_modulus),
        scratch_test(a_run_that_has_not_settled_gives_none),
        scratch_test(a_round_pore_tends_to_the_known_bulk_modulus),
        scratch_test(so_it_does_under_the_original_rule),
        scratch_test(the_default_rule_is_symmetric),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
