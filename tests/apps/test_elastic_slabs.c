/* klab-elastic cut into slabs, in one process and across MPI ranks, against the uncut grid. */
#include <unistd.h>

#include <klab/klab.h>

#include "config.h"
#include "tests/support/elastic_runs.h"

/* The time-out turns a hang into a failure. */
#define MPIRUN "timeout", "120", "mpirun"
#define solve_on_ranks(status, ranks, ...)                                                                             \
    expect_exit(status, MPIRUN, "-n", test_format("%zu", (size_t)(ranks)), ELASTIC, "config.json", "--out", __VA_ARGS__)

enum { NX = 71 };

/* Pores and moduli at random, so that every cut crosses some. No iteration count is a multiple of a halo's depth. */
static void use_rough_solid(size_t ny) {
    int8_t *mask = test_memory(NX * ny);
    float *k = test_memory(NX * ny * sizeof *k);
    for (size_t i = 0; i < NX * ny; i++) {
        mask[i] = (int8_t)(klab_random(1, i) % 6 != 0);
        k[i] = 0.5F + (float)(klab_random(2, i) % 100) / 100;
    }
    write_file("matrix.dat", mask, NX * ny);
    write_file("K.dat", k, NX * ny * sizeof *k);
    write_file("config.json", "{}", 2);
    configure(test_format("'matrix': 'matrix.dat', 'K': 'K.dat', 'G': 'K.dat', 'mesh_size': [%d, %zu], 'rho0': 2, "
                          "'phys_size': [20, 9], 'niter': 101, 'eiter': 0, 'output_step': 39, 'load_value': 0.01, "
                          "'load_type': [1, -0.5, 0.7], 'corner_mask': '%s'",
                          NX, ny, ny % 2 ? "original" : "any"));
}

/* Each slab's files hold its own rows and one of each neighbour's. */
static void assert_slabs_match_whole(size_t ny, size_t slabs, finished cut, finished whole) {
    for (size_t slab = 0; slab < slabs; slab++) {
        const size_t first = slab == 0 ? 0 : slab * (ny / slabs) - 1;
        const size_t last = slab + 1 == slabs ? ny - 1 : (slab + 1) * (ny / slabs);
        for (size_t i = 0; i < KLAB_LENGTH(FIELDS); i++) {
            const size_t width = NX + FIELDS[i].more_columns;
            const field all = read_field("whole", FIELDS[i].name, NX, 0);
            const field part = read_field("cut", FIELDS[i].name, NX, slab);
            assert_int_equal(part.count, (last + 1 - first + (size_t)FIELDS[i].more_rows) * width);
            assert_all_near(part.values, all.values + first * width, part.count, 1e-12 * peak_of(all));
        }
    }
    assert_same_iterations(cut.out, whole.out);
    assert_contains(cut.out, "porosity");
    assert_string_equal(strstr(cut.out, "porosity"), strstr(whole.out, "porosity"));
}

static void slabs_in_one_process_equal_the_whole(void **state) {
    (void)state;
    const size_t heights[] = {16, 19, 27, 35, 131}; /* Halos of 2, 3 and 4 rows; with and without an interior. */
    const char *const devices[] = {"[0, 0]", "[0, 0, 0]", "[0, 0, 0, 0]"};
    for (size_t i = 0; i < KLAB_LENGTH(heights); i++) {
        use_rough_solid(heights[i]);
        const finished whole = solve(0, "whole");
        for (size_t slabs = 2; slabs <= 4; slabs++) {
            configure(test_format("'devices': %s", devices[slabs - 2]));
            assert_slabs_match_whole(heights[i], slabs, solve(0, "cut", "--overwrite"), whole);
        }
    }
}

static void require_mpi(void) {
    if (!KLAB_HAVE_MPI || run_program("sh", "-c", "command -v mpirun").status != 0)
        skip();
    /* Open MPI refuses root, which CI is, and more ranks than cores. The ranks talk through shared memory alone. */
    setenv("OMPI_ALLOW_RUN_AS_ROOT", "1", 1);
    setenv("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1", 1);
    setenv("OMPI_MCA_rmaps_base_oversubscribe", "1", 1);
    setenv("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe", 1);
    setenv("OMPI_MCA_pml", "ob1", 1);
    setenv("OMPI_MCA_btl", "self,vader", 1);
}

static void ranks_equal_the_whole(void **state) {
    (void)state;
    require_mpi();
    const size_t heights[] = {19, 131};
    for (size_t i = 0; i < KLAB_LENGTH(heights); i++) {
        use_rough_solid(heights[i]);
        const finished whole = solve(0, "whole");
        for (size_t ranks = 2; ranks <= 4; ranks++)
            assert_slabs_match_whole(heights[i], ranks, solve_on_ranks(0, ranks, "cut", "--overwrite"), whole);
    }
}

static void ranks_reproduce_the_original(void **state) {
    (void)state;
    require_mpi();
    const char *golden = use_golden("two-slabs");
    assert_same_iterations(solve_on_ranks(0, 2, "out").out, read_file(test_format("%s/stdout", golden), NULL));
    assert_same_fields("out", golden, 48, 0, 1e-10);
    assert_same_fields("out", golden, 48, 1, 1e-10);
}

static void ranks_find_the_same_moduli(void **state) {
    (void)state;
    require_mpi();
    use_sample("mixed.json", "crack.pgm");
    const char *whole = strstr(solve(0, "whole", "--moduli").out, "stiffness");
    assert_non_null(whole);
    assert_contains(solve_on_ranks(0, 2, "cut", "--moduli").out, whole);
    configure("'niter': 20");
    assert_contains(solve_on_ranks(3, 2, "missed").err, "did not converge");
    assert_int_equal(read_field("missed", "P", 16, 1).count, 16 * 9);
}

static void ranks_draw_the_whole_picture(void **state) {
    (void)state;
    require_mpi();
    if (run_program("sh", "-c", "command -v gnuplot").status != 0)
        skip();
    use_rough_solid(35);
    solve(0, "whole", "--plot");
    solve_on_ranks(0, 3, "cut", "--plot");
    expect_exit(0, "cmp", "whole/fields_71.png", "cut/fields_71.png");
}

static void a_failing_rank_ends_the_job(void **state) {
    (void)state;
    require_mpi();
    use_rough_solid(35);
    assert_ok(klab_make_folder("blocked/Ux_71_p1.dat"));
    assert_contains(solve_on_ranks(2, 3, "blocked").err, "rank 1: cannot write blocked/Ux_71_p1.dat");

    configure("'load_value': 1e308");
    assert_contains(solve_on_ranks(1, 3, "out").err, "diverged");

    size_t bytes = 0;
    float *k = (float *)read_file("K.dat", &bytes);
    k[34 * NX] = NAN; /* Only the last rank reads this row. */
    write_file("K.dat", k, bytes);
    assert_contains(solve_on_ranks(2, 3, "out").err, "rank 2: \"K\": K.dat has nan at [0, 34]");
}

static void a_killed_rank_ends_the_job(void **state) {
    (void)state;
    require_mpi();
    use_rough_solid(35);
    configure("'niter': 1e12, 'output_step': 1e12");
    const finished run = run_program(MPIRUN, "-n", "1", ELASTIC, "config.json", ":", "-n", "1", "timeout",
                                     "--foreground", "-s", "KILL", "2", ELASTIC, "config.json");
    assert_int_equal(run.status, 128 + 9);
}

/* `settings` are split by the shell. */
static finished solve_under(int status, const char *settings) {
    return expect_exit(status, "sh", "-c", "exec env $0 \"$@\"", settings, ELASTIC, "config.json", "--out", "out",
                       "--overwrite");
}

static void tasks_that_cannot_reach_each_other_are_refused(void **state) {
    (void)state;
    use_rough_solid(16);
    const char *const step = "SLURM_NTASKS=4 SLURM_STEP_ID=0 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=4";
    assert_contains(solve_under(2, step).err, KLAB_HAVE_MPI ? "as 4 ranks, but srun did not connect them; give it --mpi"
                                                            : "as 4 ranks, but was built without MPI");
    if (!KLAB_HAVE_MPI) {
        assert_contains(solve_under(2, test_format("%s PMIX_RANK=0", step)).err, "as 4 ranks");
        assert_contains(solve_under(2, "OMPI_COMM_WORLD_SIZE=3").err, "as 3 ranks");
        assert_contains(solve_under(2, "PMIX_RANK=2").err, "as rank 2, but was built without MPI");
    }
    assert_int_equal(access("out", F_OK), -1);
    solve_under(0, "SLURM_NTASKS=4 SLURM_PROCID=0"); /* A batch script. */
    solve_under(0, "SLURM_NTASKS=4 SLURM_STEP_ID=0 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1");
    solve_under(0, test_format("%s SLURM_PTY_PORT=40000", step));
}

int main(int argc, char **argv) {
    choose_backend(argc, argv);
    const struct CMUnitTest tests[] = {
        scratch_test(slabs_in_one_process_equal_the_whole),
        scratch_test(ranks_equal_the_whole),
        scratch_test(ranks_reproduce_the_original),
        scratch_test(ranks_draw_the_whole_picture),
        scratch_test(a_failing_rank_ends_the_job),
        scratch_test(a_killed_rank_ends_the_job),
        scratch_test(ranks_find_the_same_moduli),
        scratch_test(tasks_that_cannot_reach_each_other_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
