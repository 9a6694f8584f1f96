/* What klab-elastic prints once a load is solved, and the effective moduli.
 *
 * The mean stresses are linear in the load, but a map need not be isotropic, so each strain adds to every stress. A
 * modulus is therefore defined by a load of its own, and no mixed load gives one. */
#include <stdio.h>

#include "apps/elastic/job.h"
#include "base/io/files.h"

/* A run of fixed length has no tolerance of its own. */
static const double SETTLED_ERROR = 1e-9;

/* The modulus is the sum of the mean stresses times `weights`, under the strain `load`. */
static const struct {
    const char *name;
    double load[STRAINS], weights[STRESSES];
} MODULI[] = {{"K eff", {1, 1, 0}, {-0.5, 0, 0, 0}},
              {"G eff", {1, -1, 0}, {0, 0.25, -0.25, 0}},
              {"G eff (xy)", {0, 0, 1}, {0, 0, 0, 1}}};

enum { MODULUS_COUNT = sizeof MODULI / sizeof *MODULI };

static double weighted(int modulus, const double *stresses) {
    double sum = 0;
    for (int i = 0; i < STRESSES; i++)
        sum += MODULI[modulus].weights[i] * stresses[i];
    return sum;
}

/* `strain` as a multiple of the modulus's load, or 0 if it is none. */
static double multiple_of_load(int modulus, const double *strain) {
    const double *load = MODULI[modulus].load;
    const double multiple = load[XX] != 0 ? strain[XX] : strain[XY];
    for (int i = 0; i < STRAINS; i++)
        if (strain[i] != multiple * load[i])
            return 0;
    return multiple;
}

static void print_modulus(int modulus, double value) {
    printf("%-11s: %e\n", MODULI[modulus].name, value);
}

static void print_own_modulus(const elastic_job *job) {
    const char *why_not = "this load gives no modulus; --moduli solves the three that give them all";
    for (int modulus = 0; modulus < MODULUS_COUNT; modulus++) {
        const double multiple = multiple_of_load(modulus, job->config.strain);
        if (multiple != 0 && (job->has_converged || job->error < SETTLED_ERROR)) {
            print_modulus(modulus, weighted(modulus, job->means) / multiple);
            return;
        }
        why_not = multiple != 0 ? "the run ended before it had settled, so it gives no modulus" : why_not;
    }
    fflush(stdout);
    if (elastic_is_talkative(job))
        fprintf(stderr, "Note: %s\n", why_not);
}

/* The original's lines. Its bandwidth counts 128 bytes a node and iteration, far more than a fused pass moves. */
static void print_timing(const elastic_job *job) {
    const klab_elastic_problem *whole = &job->config.problem;
    const double bytes = 128 * (double)((whole->nx + 1) * (whole->ny + 1)) * (double)job->iterations;
    printf("\niterations : %zu\ntime       : %e ms\nbandwidth  : %f GB/s\n\n", job->iterations, 1e3 * job->seconds,
           bytes / job->seconds / 1e9);
}

klab_status elastic_print_summary(const elastic_job *job) {
    print_timing(job);
    if (!job->options.finds_moduli) {
        printf("porosity   : %f\n", job->porosity);
        for (int field = 0; field < STRESSES; field++)
            printf("mean %-6s: %e\n", FIELD_SHAPES[field].name, job->means[field]);
        if (!elastic_has_missed(job))
            print_own_modulus(job);
    }
    KLAB_TRY(klab_flush_output());
    if (elastic_has_missed(job))
        fprintf(
            stderr,
            "klab-elastic: did not converge: after %zu iterations the error is %e, and eiter is %g, so there are no "
            "moduli; raise niter\n",
            job->iterations, job->error, job->config.eiter);
    return klab_ok();
}

static double total_stress(const double *means, int component) {
    return component == XY ? means[FIELD_TAU_XY] : means[FIELD_TAU_XX + component] - means[FIELD_P];
}

/* The scheme's stiffness is symmetric in sums. The means differ a little, since there are fewer corners than cells. */
klab_status elastic_print_stiffness(const elastic_job *job, double means[STRAINS][STRESSES]) {
    printf("porosity   : %f\nstiffness  :", job->porosity);
    for (int load = 0; load < STRAINS; load++)
        printf(" %11s%s", "strain ", STRAIN_NAMES[load]);
    for (int row = 0; row < STRAINS; row++) {
        printf("\nstress %s  :", STRAIN_NAMES[row]);
        for (int load = 0; load < STRAINS; load++)
            printf(" %13e", (total_stress(means[load], row) + total_stress(means[row], load)) / 2);
    }
    printf("\n");
    for (int modulus = 0; modulus < MODULUS_COUNT; modulus++) {
        double value = 0;
        for (int load = 0; load < STRAINS; load++)
            value += MODULI[modulus].load[load] * weighted(modulus, means[load]);
        print_modulus(modulus, value);
    }
    return klab_flush_output();
}
