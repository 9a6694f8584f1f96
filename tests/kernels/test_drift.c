/* The drift cost: the reference against first principles, and every variant against the reference. */
#include "base/device/numbers.h"
#include "tests/support/drift_movies.h"
#include "tests/support/families.h"

static const double SCALE = 3600;

static bool is_baseline(const klab_options *options) {
    return strcmp(options->variant, "baseline") == 0;
}

static bool uses_atomics(const klab_options *options) {
    return is_baseline(options) && test_backend() == KLAB_CUDA;
}

static void one_pair_by_hand(void **state) {
    (void)state;
    const movie m = {{.points = 2, .segments = 2, .dims = 2, .pairs = 1},
                     (float[]){10, 8, 5, 2},
                     (uint32_t[]){1, 0},
                     (uint32_t[]){0, 1},
                     (double[]){0, 1, 2, 3}};
    const answer got = reference_answer(&m, 50); /* D is (3, 4). */
    const double e = exp(-0.5);
    assert_near(got.cost, -e, 1e-15);
    assert_all_near(got.gradient, ((double[]){-0.12 * e, 0.12 * e, -0.16 * e, 0.16 * e}), 4, 1e-15);
}

static void the_gradient_is_that_of_the_cost(void **state) {
    (void)state;
    for (int dims = 2; dims <= 3; dims++) {
        movie m = clustered_movie(300, 4, dims, 7);
        list_pairs_within(&m, 300);
        const answer want = reference_answer(&m, SCALE);
        const answer differences = reference_answer(&m, SCALE);
        for (size_t i = 0; i < want.unknowns; i++) {
            const double step = 1e-3;
            m.correction[i] += step;
            const double above = reference_answer(&m, SCALE).cost;
            m.correction[i] -= 2 * step;
            differences.gradient[i] = (above - reference_answer(&m, SCALE).cost) / (2 * step);
            m.correction[i] += step;
        }
        assert_true(want.cost < -1000);
        assert_same_answer(differences, want, 1e-8);
    }
}

static void check_pair_counts(const klab_drift *drift, const movie *listed) {
    uint64_t *links = test_memory(listed->problem.segments * sizeof *links);
    for (size_t end = 0; end < 2 * listed->problem.pairs; end++) {
        const uint32_t own = listed->segment_of[listed->pair_list[end]];
        links[own] += own != listed->segment_of[listed->pair_list[end ^ 1]];
    }
    assert_int_equal(klab_drift_pair_count(drift), listed->problem.pairs);
    assert_memory_equal(klab_drift_links(drift), links, listed->problem.segments * sizeof *links);
}

/* `listed` is the same problem with a pair list. One handle serves all the scales, as it does an optimiser. */
static void check_against(const movie *m, const movie *listed, const klab_options *options) {
    klab_drift *drift = open_movie(m, options);
    check_pair_counts(drift, listed);
    for (int sigma = 100; sigma >= 10; sigma /= 3) {
        const answer got = evaluate_movie(drift, m, 4.0 * sigma * sigma);
        assert_same_answer(got, reference_answer(listed, 4.0 * sigma * sigma), uses_atomics(options) ? 2e-4 : 1e-6);
        double cost_alone = NAN;
        assert_ok(klab_drift_evaluate(drift, m->correction, 4.0 * sigma * sigma, &cost_alone, NULL));
        assert_near(cost_alone, got.cost, 0);
    }
    klab_drift_close(drift);
}

static void check_list_and_radius(movie m, double radius, const klab_options *options) {
    movie listed = m;
    list_pairs_within(&listed, radius);
    check_against(&listed, &listed, options);
    m.problem.radius = radius;
    if (!is_baseline(options))
        check_against(&m, &listed, options);
}

static void all_sizes_with(const klab_options *options) {
    static const size_t SIZES[][3] = {{1, 1, 1},    {2, 1, 2},     {31, 2, 5},      {33, 1, 1},     {65, 40, 3},
                                      {1200, 1, 2}, {3001, 9, 20}, {3000, 9, 4000}, {5000, 700, 50}};
    for (int dims = 2; dims <= 3; dims++)
        for (size_t i = 0; i < KLAB_LENGTH(SIZES); i++)
            check_list_and_radius(clustered_movie(SIZES[i][0], SIZES[i][1], dims, SIZES[i][2]), 300, options);
}

static void all_sizes(void **state) {
    (void)state;
    for_each_variant(klab_drift_variants, all_sizes_with);
}

/* A float has 1/8 nm left at a millimetre, a stray point must not coarsen the grid, and two that are 2^17 cells apart
 * share their run of the curve. */
static void far_from_the_origin_with(const klab_options *options) {
    const movie m = clustered_movie(2500, 5, 2, 11);
    for (size_t i = 0; i < 2 * m.problem.points; i++)
        m.coordinates[i] += 1e6F;
    m.coordinates[0] = -1e15F;
    m.coordinates[1] = m.coordinates[2] + (float)(0x1p17 * 300 * (1 + 1e-6));
    m.coordinates[m.problem.points + 1] = m.coordinates[m.problem.points + 2];
    for (size_t i = 0; i < 2 * m.problem.segments; i++)
        m.correction[i] += 1e7;
    check_list_and_radius(m, 300, options);
}

static void far_from_the_origin(void **state) {
    (void)state;
    for_each_variant(klab_drift_variants, far_from_the_origin_with);
}

/* On a lattice, many pairs are exactly one radius apart, and points lie on the borders of the cells. */
static void the_radius_is_included_with(const klab_options *options) {
    const movie m = empty_movie(1728, 3, 6);
    for (size_t i = 0; i < 3 * m.problem.points; i++) {
        const size_t strides[] = {1, 12, 144};
        const size_t place = i % m.problem.points / strides[i / m.problem.points] % 12;
        m.coordinates[i] = 10.F * (float)place - 50;
    }
    check_list_and_radius(m, 50, options);
}

static void the_radius_is_included(void **state) {
    (void)state;
    for_each_variant(klab_drift_variants, the_radius_is_included_with);
}

/* Drawn at random from few points, a list has pairs twice, in both orders, and of a point with itself. */
static void any_list_with(const klab_options *options) {
    static const size_t POINTS[] = {3, 400, 30000};
    for (size_t i = 0; i < KLAB_LENGTH(POINTS); i++) {
        movie m = clustered_movie(POINTS[i], 1 + POINTS[i] / 10000, 2, 9);
        m.problem.pairs = POINTS[i] == 3 ? 100 : 150000;
        m.pair_list = test_memory(2 * m.problem.pairs * sizeof *m.pair_list);
        klab_fill_uniform(KLAB_U32, m.pair_list, 2 * m.problem.pairs, 0, (double)POINTS[i], 5);
        check_against(&m, &m, options);
    }
}

static void any_list(void **state) {
    (void)state;
    for_each_variant(klab_drift_variants, any_list_with);
}

/* Far-apart sites of every size around a group's and a tile's, with stray points between them: the groups are cut at
 * the gaps, and are narrow or wide, full or nearly empty. There are enough pairs to be summed in floats. */
static void sites_with_gaps_with(const klab_options *options) {
    static const size_t SIZES[] = {1, 1, 2, 31, 32, 33, 1, 64, 65, 7, 9, 200, 30, 30, 300};
    enum { POINTS = 3000, ROW = 8 };
    for (int dims = 2; dims <= 3; dims++) {
        const movie m = clustered_movie(POINTS, 1, dims, 13);
        for (size_t site = 0, i = 0; i < POINTS; site++) {
            const size_t place[] = {site % ROW, site / ROW};
            for (const size_t end = klab_min(POINTS, i + SIZES[site % KLAB_LENGTH(SIZES)]); i < end; i++)
                for (size_t axis = 0; axis < 2; axis++)
                    m.coordinates[axis * POINTS + i] += 1000.F * (float)place[axis];
        }
        assert_true(try_all_pairs(&m, 300, NULL) > 1 << 17);
        check_list_and_radius(m, 300, options);
    }
}

static void sites_with_gaps(void **state) {
    (void)state;
    for_each_variant(klab_drift_variants, sites_with_gaps_with);
}

/* Sites of every size around a band's, on top of each other, with their points in turn. A list joins each within itself
 * only, and has some pairs twice and three times. */
static void mingled_clusters_with(const klab_options *options) {
    static const uint32_t SIZES[] = {2, 40, 41, 48, 49, 56, 57, 72, 73, 256, 257, 300, 521};
    enum { SITES = KLAB_LENGTH(SIZES), POINTS = 521 * SITES, MOST_PAIRS = 1 << 19 };
    for (int dims = 2; dims <= 3; dims++) {
        movie m = clustered_movie(POINTS, 1, dims, 13);
        uint32_t *end = m.pair_list = test_memory(sizeof *end * 2 * MOST_PAIRS);
        for (uint32_t site = 0; site < SITES; site++)
            for (uint32_t i = 0; i < SIZES[site]; i++)
                for (uint32_t j = 0; j < i; j++)
                    for (uint32_t times = 1 + (i % 50 == 1) + (i % 50 == 1 && j % 3 == 0); times > 0; times--) {
                        *end++ = i * SITES + site;
                        *end++ = j * SITES + site;
                    }
        m.problem.pairs = (size_t)(end - m.pair_list) / 2;
        klab_options deep = *options;
        deep.knobs[0] = strcmp(options->variant, "tiles") == 0 ? 64 : 0;
        check_against(&m, &m, options);
        check_against(&m, &m, &deep);
    }
}

static void mingled_clusters(void **state) {
    (void)state;
    for_each_variant(klab_drift_variants, mingled_clusters_with);
}

/* One pair, from on top of each other to where e is 1e-290, and then to where it is 0. */
static void a_lone_pair_at_any_distance_with(const klab_options *options) {
    if (uses_atomics(options))
        return;
    for (int step = 0; step <= 40; step++) {
        const movie m = {{.points = 2, .segments = 2, .dims = 2, .pairs = 1},
                         (float[]){0, step < 40 ? 39.75F * (float)step : 1e9F, 0, 0},
                         (uint32_t[]){1, 0},
                         (uint32_t[]){0, 1},
                         (double[]){0, 0, 0, 0}};
        klab_drift *drift = open_movie(&m, options);
        assert_same_answer(evaluate_movie(drift, &m, SCALE), reference_answer(&m, SCALE), 1e-10);
        klab_drift_close(drift);
    }
}

static void a_lone_pair_at_any_distance(void **state) {
    (void)state;
    for_each_variant(klab_drift_variants, a_lone_pair_at_any_distance_with);
}

/* Two problems at once, each opened twice, the second time from the back end's memory, which is then overwritten. */
static void same_bits_with(const klab_options *options) {
    movie movies[] = {clustered_movie(3000, 6, 2, 3), clustered_movie(2000, 2, 3, 700)};
    klab_drift *handles[4];
    for (size_t i = 0; i < 2; i++) {
        list_pairs_within(&movies[i], 300);
        movie copy = movies[i];
        const size_t bytes[] = {(size_t)copy.problem.dims * copy.problem.points * 4, copy.problem.points * 4,
                                copy.problem.pairs * 8};
        copy.coordinates = on_backend(copy.coordinates, bytes[0]);
        copy.segment_of = on_backend(copy.segment_of, bytes[1]);
        copy.pair_list = on_backend(copy.pair_list, bytes[2]);
        handles[i] = open_movie(&movies[i], options);
        handles[2 + i] = open_movie(&copy, options);
        assert_ok(klab_fill(test_backend(), copy.coordinates, 0xff, bytes[0], NULL));
        assert_ok(klab_fill(test_backend(), copy.segment_of, 0xff, bytes[1], NULL));
        assert_ok(klab_fill(test_backend(), copy.pair_list, 0xff, bytes[2], NULL));
    }
    const answer first[] = {evaluate_movie(handles[0], &movies[0], SCALE),
                            evaluate_movie(handles[1], &movies[1], SCALE)};
    for (size_t turn = 0; turn < 12; turn++)
        assert_same_answer(evaluate_movie(handles[turn % 4], &movies[turn % 2], SCALE), first[turn % 2],
                           uses_atomics(options) ? 2e-4 : 0);
    for (size_t i = 0; i < 4; i++)
        klab_drift_close(handles[i]);
}

static void same_bits(void **state) {
    (void)state;
    for_each_variant(klab_drift_variants, same_bits_with);
}

static void listed_pairs_are_those_within_the_radius(void **state) {
    (void)state;
    movie m = clustered_movie(1500, 30, 3, 8);
    klab_drift_problem by_radius = m.problem;
    by_radius.radius = 200;
    list_pairs_within(&m, 200);
    const answer want = reference_answer(&m, 1e5);
    size_t found = 0;
    assert_ok(klab_drift_list_pairs(&by_radius, m.coordinates, NULL, SIZE_MAX, &found));
    assert_int_equal(found, m.problem.pairs);
    assert_ok(klab_drift_list_pairs(&by_radius, m.coordinates, NULL, 10, &found));
    assert_int_equal(found, 10);
    memset(m.pair_list, 0, 2 * m.problem.pairs * sizeof *m.pair_list);
    assert_ok(klab_drift_list_pairs(&by_radius, m.coordinates, m.pair_list, m.problem.pairs, &found));
    assert_same_answer(reference_answer(&m, 1e5), want, 1e-12);
}

int main(int argc, char **argv) {
    choose_backend(argc, argv);
    const struct CMUnitTest tests[] = {scratch_test(one_pair_by_hand),
                                       scratch_test(the_gradient_is_that_of_the_cost),
                                       scratch_test(all_sizes),
                                       scratch_test(far_from_the_origin),
                                       scratch_test(the_radius_is_included),
                                       scratch_test(any_list),
                                       scratch_test(sites_with_gaps),
                                       scratch_test(mingled_clusters),
                                       scratch_test(a_lone_pair_at_any_distance),
                                       scratch_test(same_bits),
                                       scratch_test(listed_pairs_are_those_within_the_radius)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
