/* With no flags, klab-drift finds the drift of each kind of movie, or refuses one that cannot show it.
 * KLAB_DRIFT_SEEDS=N tries N seeds of each in place of one, from KLAB_DRIFT_FIRST_SEED on. */
#include "tests/drift/scenes.h"

#define SPARSE .frames = 2000, .sites = 100, .field = 20000, .per_frame = 5
#define CROWDED .frames = 1000, .sites = 3000, .field = 5000, .per_frame = 15
#define BEADS(count) .frames = 2000, .sites = (count), .field = 20000

/* In nm. A jump that is one frame off misses by more than the second. */
static const double MOST_ERROR = 8, WORST_MISS = 25;

static uint64_t setting(const char *name) {
    const char *value = getenv(name);
    return value ? strtoull(value, NULL, 10) : 1;
}

static void check(const scene *scenes, size_t count, bool may_refuse) {
    size_t failures = 0;
    for (const scene *plan = scenes; plan < scenes + count; plan++) {
        double largest = 0;
        size_t refusals = 0;
        for (uint64_t i = 0, seed = setting("KLAB_DRIFT_FIRST_SEED"); i < setting("KLAB_DRIFT_SEEDS"); i++, seed++) {
            const outcome got = correct_scene(*plan, seed);
            const bool is_refused = got.run.status == 3;
            refusals += is_refused;
            largest = fmax(largest, got.error);
            if (got.run.status == 0 ? got.error <= MOST_ERROR && got.worst <= WORST_MISS : is_refused && may_refuse)
                continue;
            print_message("seed %zu is off by %.1f nm, and at worst %.1f:\n%s", (size_t)seed, got.error, got.worst,
                          got.run.err);
            failures++;
        }
        print_message("%-44s within %.1f nm, %zu refused\n", plan->name, largest, refusals);
    }
    assert_int_equal(failures, 0);
}

static void large_drifts_come_back(void **state) {
    (void)state;
    const scene scenes[] = {
        {"sparse, still", SPARSE, .is_still = true},
        {"sparse, steady 2 um", SPARSE, .steady = 2000},
        {"sparse, quick waves", SPARSE, .wave = 40},
        {"crowded, steady 2 um", CROWDED, .steady = 2000},
        {"one bead, steady 2 um", BEADS(1), .steady = 2000},
        {"three beads, still", BEADS(3), .is_still = true},
        {"3-D, steady 2 um", SPARSE, .has_z = true, .steady = 2000},
    };
    check(scenes, KLAB_LENGTH(scenes), false);
}

static void jumps_are_placed_at_their_frames(void **state) {
    (void)state;
    const scene scenes[] = {
        {"sparse, a jump of 2 um and nothing else", SPARSE, .is_still = true, .jumps = 1, .jump = 2000},
        {"sparse, a jump of 60 nm", SPARSE, .jumps = 1, .jump = 60},
        {"sparse, a jump of 6 um", SPARSE, .jumps = 1, .jump = 6000},
        {"sparse, a jump after the first frame", SPARSE, .jumps = 1, .jump = 2000, .jump_frame = 1},
        {"sparse, a jump before the last frame", SPARSE, .jumps = 1, .jump = 500, .jump_frame = -1},
        {"sparse, five jumps and steady 2 um", SPARSE, .steady = 2000, .jumps = 5, .jump = 2000},
        {"crowded, three jumps", CROWDED, .jumps = 3, .jump = 2000},
        {"one bead, a jump", BEADS(1), .jumps = 1, .jump = 2000},
        {"three beads, three jumps", BEADS(3), .jumps = 3, .jump = 2000},
        {"3-D, three jumps", SPARSE, .has_z = true, .jumps = 3, .jump = 2000},
    };
    check(scenes, KLAB_LENGTH(scenes), false);
}

static void odd_spots_do_not_decide(void **state) {
    (void)state;
    const scene scenes[] = {
        {"sparse, a hot pixel", SPARSE, .hot_pixels = 1},
        {"sparse, 200 hot pixels and a jump", SPARSE, .hot_pixels = 200, .jumps = 1, .jump = 500},
        {"sparse, a hot pixel and only a late jump", SPARSE, .is_still = true, .hot_pixels = 1, .jumps = 1, .jump = 500,
         .jump_frame = -50},
        {"one bead and a hot pixel", BEADS(1), .hot_pixels = 1},
        {"sparse, a loose bead", SPARSE, .loose = 150},
        {"sparse, still, a loose bead", SPARSE, .is_still = true, .loose = 150},
        {"two beads among strays, a jump", BEADS(2), .strays = 10, .jumps = 1, .jump = 500},
    };
    check(scenes, KLAB_LENGTH(scenes), false);
}

static void no_curve_is_made_of_chance(void **state) {
    (void)state;
    const scene scenes[] = {
        {"sites seen for 20 frames, still", .frames = 1000, .sites = 500, .field = 8000, .per_frame = 5, .life = 20,
         .is_still = true},
        {"sites seen for 100 frames, still", .frames = 1000, .sites = 150, .field = 4000, .per_frame = 5, .life = 100,
         .is_still = true},
        {"sites seen for 50 frames, steady 1 um", .frames = 1000, .sites = 150, .field = 8000, .per_frame = 5,
         .life = 50, .steady = 1000},
        {"strays and a hot pixel", .frames = 1000, .sites = 1000000, .field = 20000, .per_frame = 5, .hot_pixels = 1},
    };
    check(scenes, KLAB_LENGTH(scenes), true);
}

/* It is a mean square over few segments, so only its size can be asked for. */
static void the_uncertainty_is_about_the_error(void **state) {
    (void)state;
    double errors = 0;
    double claims = 0;
    for (uint64_t seed = 1; seed <= 6; seed++) {
        const outcome got =
            correct_scene((scene){"", .frames = 200, .sites = 30, .field = 10000, .per_frame = 3}, seed);
        assert_contains(got.run.err, "uncertainty: x ");
        char *rest = NULL;
        const double x = strtod(strstr(got.run.err, "uncertainty: x ") + strlen("uncertainty: x "), &rest);
        claims += fmax(x, strtod(rest + strlen(" nm, y "), NULL));
        errors += got.error;
    }
    assert_near(log2(claims / errors), 0, 1);
}

int main(int argc, char **argv) {
    choose_backend(argc, argv);
    const struct CMUnitTest tests[] = {
        scratch_test(large_drifts_come_back),
        scratch_test(jumps_are_placed_at_their_frames),
        scratch_test(odd_spots_do_not_decide),
        scratch_test(no_curve_is_made_of_chance),
        scratch_test(the_uncertainty_is_about_the_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
