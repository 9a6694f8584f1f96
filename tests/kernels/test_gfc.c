/* Every GFC variant gives the original's bytes, and reads them back. */
#include <omp.h>

#include "tests/support/gfc_variants.h"

static void check_both_ways(const klab_gfc_problem *problem, span raw, span stream, size_t offset) {
    const contenders encoders = contenders_of(klab_gfc_compress_variants);
    for (const klab_options *options = encoders.at; options < encoders.at + encoders.count; options++) {
        const span got = compress_with(options, problem, raw, offset);
        if (got.bytes)
            require_same(got, stream, test_format("compressing with %s", name_run(problem, options)));
    }
    const contenders decoders = contenders_of(klab_gfc_decompress_variants);
    for (const klab_options *options = decoders.at; options < decoders.at + decoders.count; options++) {
        uint64_t verdict = KLAB_GFC_GOOD;
        const span got = decompress_with(options, problem, stream, offset, &verdict);
        require(verdict == KLAB_GFC_GOOD, "%s: verdict %zu", name_run(problem, options), (size_t)verdict);
        if (got.bytes)
            require_same(got, raw, test_format("decompressing with %s", name_run(problem, options)));
    }
}

static void check_seeded(klab_gfc_problem problem, uint64_t seed) {
    const span raw = seeded_values(problem.n, seed);
    check_both_ways(&problem, raw, reference_stream(&problem, raw), seed % 19);
    renew_scratch();
}

static void golden_streams_match(void **state) {
    (void)state;
    for (size_t i = 0; i < GOLDEN_COUNT; i++) {
        const golden sample = golden_at(i);
        const span raw = span_of_file(sample.raw_path);
        const klab_gfc_problem problem = problem_of(raw.count / 8, sample.blocks, sample.warps, sample.dim);
        check_both_ways(&problem, raw, span_of_file(sample.stream_path), 0);
        check_both_ways(&problem, raw, span_of_file(sample.stream_path), i + 1);
    }
}

static void sizes_around_a_group_round_trip(void **state) {
    (void)state;
    static const size_t SIZES[] = {0, 1, 31, 32, 33, 63, 64, 65, 95, 97, 129, 1023, 1025};
    for (size_t i = 0; i < KLAB_LENGTH(SIZES); i++)
        for (int warps = 1; warps <= 3; warps++)
            check_seeded(problem_of(SIZES[i], 1, warps, warps == 2 ? 1 : 7), 3 * i + (size_t)warps);
}

/* The GPU's encoder takes 2048 or 4096 values at a time, in passes of 1024 or more. */
static void sizes_around_a_tile_round_trip(void **state) {
    (void)state;
    static const size_t SIZES[] = {1056, 2047, 2048, 2049, 3071, 3073, 4095, 4096, 4097, 8192};
    for (size_t i = 0; i < KLAB_LENGTH(SIZES); i++) {
        check_seeded(problem_of(SIZES[i], 1, 1, 1), 2 * i);
        check_seeded(problem_of(SIZES[i], 1, 2, 32), 2 * i + 1);
    }
}

/* The GPU's decoders take batches of eight groups, and two warps can share a chunk's. The last chunk is shorter. */
static void chunks_of_every_length_round_trip(void **state) {
    (void)state;
    for (size_t groups = 1; groups <= 41; groups++)
        check_seeded(problem_of(3 * groups * 32 - 37, 1, 3, groups % 2 ? 1 : 5), groups);
}

static void every_dim_round_trips(void **state) {
    (void)state;
    for (int dim = 1; dim <= KLAB_GFC_MAX_DIM; dim++)
        check_seeded(problem_of(9001 + (size_t)dim, 1 + dim % 2, 1 + dim % 3, dim), (uint64_t)dim);
}

static void extreme_chunk_counts_round_trip(void **state) {
    (void)state;
    check_seeded(problem_of(0, 255, 255, 1), 1);
    check_seeded(problem_of(70001, 255, 255, 2), 2);
    check_seeded(problem_of(65025 * 32 + 1, 255, 255, 1), 3);
    check_seeded(problem_of(8160 * 96, 255, 32, 1), 4);
    check_seeded(problem_of(1000003, 28, 18, 1), 5);
    check_seeded(problem_of(1000003, 1, 1, 1), 6);
    check_seeded(problem_of(500009, 1, 2, 5), 7);
    check_seeded(problem_of(300007, 0, 0, 0), 8);
    check_seeded(problem_of(2000003, 64, 32, 1), 9);
    check_seeded(problem_of(1024, 255, 255, 3), 10);
    check_seeded(problem_of(576 * 160, 24, 24, 1), 11); /* The most that `crew` finds with no look-back. */
    check_seeded(problem_of(578 * 160, 34, 17, 1), 12);
}

/* More than twice the L2 of a GPU that reads in bursts, in long chunks and in short ones. */
static void large_streams_decode_in_bursts(void **state) {
    (void)state;
    if (test_backend() != KLAB_CUDA)
        skip();
    for (int blocks = 16; blocks <= 255; blocks += 239) {
        const klab_gfc_problem problem = problem_of((1 << 24) + 5, blocks, 128, 1);
        const klab_options options = {.backend = KLAB_CUDA, .variant = "auto"};
        const span raw = seeded_values(problem.n, 13);
        uint64_t verdict = KLAB_GFC_BAD_FRAME;
        require_same(decompress_with(&options, &problem, reference_stream(&problem, raw), 3, &verdict), raw, "values");
        assert_int_equal(verdict, KLAB_GFC_GOOD);
        renew_scratch();
    }
}

/* The least that a stream can take, and the most: each value is half the number circle from its prediction. */
static void smallest_and_largest_streams_round_trip(void **state) {
    (void)state;
    const klab_gfc_problem problem = problem_of(3 * 32 * 1000, 1, 3, 1);
    uint64_t *values = test_memory(problem.n * sizeof *values);
    const span raw = {(const uint8_t *)values, problem.n * sizeof *values};
    span stream = reference_stream(&problem, raw);
    assert_int_equal(stream.count, klab_gfc_frame_bytes(&problem) + problem.n / 2);
    check_both_ways(&problem, raw, stream, 3);

    for (size_t i = 0; i < problem.n; i++)
        values[i] = (uint64_t)(i / 32 % 2 == 0) << 63;
    stream = reference_stream(&problem, raw);
    assert_int_equal(stream.count, klab_gfc_bound(&problem));
    check_both_ways(&problem, raw, stream, 5);
}

static klab_gfc_problem roll_problem(dice *state) {
    const size_t n = roll(state, roll(state, 3) ? 3000 : 200000);
    const size_t blocks = 1 + roll(state, roll(state, 4) ? 4 : 255);
    const size_t warps = 1 + roll(state, roll(state, 4) ? 6 : 255);
    const size_t dim = roll(state, 3) ? 1 + roll(state, 32) : 1;
    return problem_of(n, (int)blocks, (int)warps, (int)dim);
}

/* The thread count decides where the CPU's shares meet. */
static void seeded_problems_round_trip(void **state) {
    (void)state;
    const int threads = omp_get_max_threads();
    for (uint64_t seed = 0; seed < 120; seed++) {
        omp_set_num_threads(1 + (int)(seed % 7));
        check_seeded(roll_problem(&(dice){.seed = seed}), seed);
    }
    omp_set_num_threads(threads);
}

/* A part's stream, cut out of the whole's. `*at` is where its chunks begin there, and moves to their end. */
static span cut_part(const klab_gfc_problem *part, span whole, size_t *at) {
    const uint8_t *sizes = whole.bytes + KLAB_GFC_HEADER_BYTES + KLAB_GFC_SIZE_BYTES * part->first_chunk;
    const size_t frame_bytes = klab_gfc_frame_bytes(part);
    uint64_t length = 0;
    assert_ok(klab_gfc_sizes_read(part, sizes, &length));
    uint8_t *stream = memcpy(test_memory(length), whole.bytes, KLAB_GFC_HEADER_BYTES);
    memcpy(stream + KLAB_GFC_HEADER_BYTES, sizes, frame_bytes - KLAB_GFC_HEADER_BYTES);
    memcpy(stream + frame_bytes, whole.bytes + *at, length - frame_bytes);
    *at += length - frame_bytes;
    return (span){stream, length};
}

static void parts_add_up_to_the_whole(void **state) {
    (void)state;
    for (uint64_t seed = 200; seed < 240; seed++) {
        dice rolls = {.seed = seed};
        klab_gfc_problem part = roll_problem(&rolls);
        assert_ok(klab_gfc_settle(&part));
        const span raw = seeded_values(part.n, seed);
        const span whole = reference_stream(&part, raw);
        size_t stream_at = klab_gfc_frame_bytes(&part);
        size_t raw_at = 0;
        for (; part.first_chunk < part.chunks; part.first_chunk += part.chunk_count) {
            part.chunk_count = klab_min(part.chunks - part.first_chunk, 1 + roll(&rolls, part.chunks / 2 + 1));
            const span values = {raw.bytes + raw_at, klab_gfc_value_count(&part) * sizeof(double)};
            check_both_ways(&part, values, cut_part(&part, whole, &stream_at), roll(&rolls, 16));
            raw_at += values.count;
        }
        assert_int_equal(raw_at, raw.count);
        assert_int_equal(stream_at, whole.count);
        renew_scratch();
    }
}

/* The padding counts from the start of the whole, which here is nearly 2^31 values away. */
static void last_part_of_the_largest_stream_round_trips(void **state) {
    (void)state;
    klab_gfc_problem part = problem_of(KLAB_GFC_MAX_VALUES, 255, 255, 7);
    part.first_chunk = 64964;
    const span raw = seeded_values(klab_gfc_value_count(&part), 9);
    assert_int_equal(raw.count / 8, KLAB_GFC_MAX_VALUES - (size_t)64964 * 33056);
    check_both_ways(&part, raw, reference_stream(&part, raw), 1);
}

static void bad_buffers_are_refused(void **state) {
    (void)state;
    const klab_gfc_problem problem = problem_of(5, 1, 1, 1);
    const klab_options options = {.backend = test_backend()};
    uint64_t *words = on_backend(NULL, 1024);
    klab_gfc_compressor *compressor = NULL;
    assert_ok(klab_gfc_compress_open(&compressor, &problem, &options));
    assert_fails(klab_gfc_compress_run(compressor, NULL, words + 8, words, NULL), KLAB_INVALID, "NULL");
    assert_fails(klab_gfc_compress_run(compressor, (void *)((char *)words + 12), words + 8, words, NULL), KLAB_INVALID,
                 "aligned");
    klab_gfc_compress_close(compressor);
    assert_fails(klab_gfc_decompress_run(NULL, words + 8, words, NULL, words + 1, NULL), KLAB_INVALID, "not open");
}

/* A line of real-data.txt: file, blocks, warps, dim, the stream's bytes and its SHA-256. */
static void check_real_data(const char *line) {
    char *at = strchr(line, ' ');
    const span raw = span_of_file(test_format("%s/%.*s", getenv("KLAB_DATA"), (int)(at - line), line));
    size_t numbers[4];
    for (size_t i = 0; i < KLAB_LENGTH(numbers); i++)
        numbers[i] = strtoul(at, &at, 10);
    const klab_gfc_problem problem = problem_of(raw.count / 8, (int)numbers[0], (int)numbers[1], (int)numbers[2]);
    const span stream = reference_stream(&problem, raw);
    assert_int_equal(stream.count, numbers[3]);
    write_file("stream", stream.bytes, stream.count);
    assert_contains(expect_exit(0, "sha256sum", "stream").out, test_format("%.64s", at + 1));
    check_both_ways(&problem, raw, stream, 0);
}

static void real_data_has_the_originals_hashes(void **state) {
    (void)state;
    size_t checked = 0;
    const char *text = read_file(in_source("tests/golden/gfc/real-data.txt"), NULL);
    for (const char *end = strchr(text, '\n'); end && end[1]; end = strchr(end + 1, '\n'), checked++)
        check_real_data(end + 1);
    assert_int_equal(checked, 9);
}

int main(int argc, char **argv) {
    choose_backend(argc, argv);
    const struct CMUnitTest tests[] = {
        scratch_test(golden_streams_match),
        scratch_test(sizes_around_a_group_round_trip),
        scratch_test(sizes_around_a_tile_round_trip),
        scratch_test(chunks_of_every_length_round_trip),
        scratch_test(every_dim_round_trips),
        scratch_test(extreme_chunk_counts_round_trip),
        scratch_test(large_streams_decode_in_bursts),
        scratch_test(smallest_and_largest_streams_round_trip),
        scratch_test(seeded_problems_round_trip),
        scratch_test(parts_add_up_to_the_whole),
        scratch_test(last_part_of_the_largest_stream_round_trips),
        scratch_test(bad_buffers_are_refused),
    };
    /* The real data is not in the repository. */
    const struct CMUnitTest real_data_tests[] = {scratch_test(real_data_has_the_originals_hashes)};
    const char *folder = getenv("KLAB_DATA");
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return failures + (folder && *folder ? cmocka_run_group_tests(real_data_tests, NULL, NULL) : 0);
}
