/* ZFP against libzfp itself, called here as its manual has it: once for each whole member. */
#include <float.h>

#include <klab/klab.h>

#include "kernels/zfp/libzfp.h"
#include "kernels/zfp/runs.h"
#include "kernels/zfp/word.h"
#include "tests/support/families.h"

static const double RATES[] = {0.1, 3.1, 3.25, 4, 5.37, 7.75, 8, 11, 16, 19.25, 31.9, 32, 47.5, 64, 64.25, 67.75, 130};

static void call_libzfp(const klab_zfp_problem *problem, double *values, unsigned char *stream, bool compresses) {
    const size_t member_bytes = klab_zfp_bytes(problem) / problem->members;
    for (size_t member = 0; member < problem->members; member++) {
        bitstream *bits = stream_open(stream + member * member_bytes, member_bytes);
        zfp_stream *codec = zfp_stream_open(bits);
        zfp_field *field = zfp_field_1d(values + member * problem->k, zfp_type_double, problem->k);
        zfp_stream_set_rate(codec, problem->rate, zfp_type_double, 1, 0);
        const size_t bytes = compresses ? zfp_compress(codec, field) : zfp_decompress(codec, field);
        assert_int_equal(klab_round_up(bytes, 8), member_bytes);
        zfp_field_free(field);
        zfp_stream_close(codec);
        stream_close(bits);
    }
}

static double uniform(uint64_t seed, uint64_t index) {
    return (double)(klab_random(seed, index) >> 11) * 0x1p-52 - 1;
}

/* Cubics whose terms have every size, or are absent, so that the coefficients turn up in every order and at every
 * plane; at all magnitudes; and with zeros, subnormals and the largest doubles among them. */
static double *awkward_values(const klab_zfp_problem *problem) {
    static const double SPECIAL[] = {0, -0.0, DBL_TRUE_MIN, -DBL_MIN, 0x1p-962, DBL_MAX, -DBL_MAX, 1};
    double *values = test_memory(problem->k * problem->members * sizeof *values);
    for (size_t i = 0; i < problem->k * problem->members; i++) {
        const size_t block = i - i % problem->k % 4;
        const uint64_t choice = klab_random(1, block);
        const double t = (double)(i - block) - 1.5;
        for (unsigned term = 4; term-- > 0;) {
            const int drop = (int)(choice >> 8 * term & 127) >> (choice >> 40 & 3);
            values[i] = values[i] * t + (drop > 70 ? 0 : ldexp(uniform(2 + term, block), -drop));
        }
        values[i] = ldexp(values[i], (int)(choice >> 48) % 1900 - 885);
        if (choice % 7 == 0 && klab_random(6, i) % 2 == 0)
            values[i] = SPECIAL[klab_random(7, i) % KLAB_LENGTH(SPECIAL)];
        if (choice % 61 == 0)
            values[i] = choice % 2 ? 0 : ldexp(uniform(8, i), -961 + (int)(choice >> 60));
    }
    return values;
}

/* libzfp garbles the blocks below 2^-962, so it gets zeros for them. */
static unsigned char *libzfp_stream(const klab_zfp_problem *problem, const double *values) {
    const size_t count = problem->k * problem->members;
    double *codable = test_memory(count * sizeof *codable);
    for (size_t first = 0, end = 0; first < count; first = end) {
        end = first + klab_min(4, problem->k - first % problem->k);
        for (size_t i = first; i < end; i++)
            if (fabs(values[i]) >= 0x1p-962)
                memcpy(codable + first, values + first, (end - first) * sizeof *values);
    }
    unsigned char *stream = test_memory(klab_zfp_bytes(problem));
    call_libzfp(problem, codable, stream, true);
    return stream;
}

static double *libzfp_values(const klab_zfp_problem *problem, unsigned char *stream) {
    double *values = test_memory(problem->k * problem->members * sizeof *values);
    call_libzfp(problem, values, stream, false);
    return values;
}

/* Random bits, thinned so that long runs occur, with a normal exponent in each block. */
static unsigned char *arbitrary_stream(const klab_zfp_problem *problem) {
    const zfp_layout layout = zfp_layout_of(problem);
    uint64_t *words = test_memory(klab_zfp_bytes(problem));
    for (size_t i = 0; i < layout.members * layout.member_words; i++) {
        words[i] = klab_random(9, i);
        for (size_t round = 0; round < i / 8 % 7; round++)
            words[i] &= klab_random(10 + round, i);
    }
    for (size_t i = 0; i < layout.members * layout.member_blocks; i++) {
        const size_t bit =
            64 * (i / layout.member_blocks) * layout.member_words + i % layout.member_blocks * layout.block_bits;
        words[bit / 64] |= (uint64_t)(i % 5 != 0) << bit % 64;
        words[(bit + 6) / 64] |= UINT64_C(1) << (bit + 6) % 64;
    }
    return (unsigned char *)words;
}

static void assert_same_bytes(const void *got, const void *want, size_t bytes, const klab_zfp_problem *problem) {
    for (size_t i = 0; i < bytes; i++)
        require(((const char *)got)[i] == ((const char *)want)[i], "byte %zu differs at k=%zu members=%zu rate=%g", i,
                problem->k, problem->members, problem->rate);
}

/* The kernels take other paths for values that start on a 16-byte boundary. A stream never does here. */
static double *placed(const double *values, size_t count, bool is_aligned) {
    return is_aligned ? on_backend(values, count * sizeof *values) : misaligned(values, count);
}

static unsigned char *compressed(const klab_zfp_problem *problem, const double *values, const klab_options *options,
                                 bool is_aligned, uint64_t *verdict) {
    const size_t bytes = klab_zfp_bytes(problem);
    unsigned char *stream = test_memory(bytes);
    memset(stream, 0xa5, bytes);
    void *out[] = {misaligned((const double *)stream, bytes / 8), on_backend(NULL, 8)};
    klab_zfp_compressor *compressor = NULL;
    assert_ok(klab_zfp_compress_open(&compressor, problem, options));
    assert_ok(klab_zfp_compress_run(compressor, placed(values, problem->k * problem->members, is_aligned), out[0],
                                    out[1], NULL));
    fetch(stream, out[0], bytes);
    fetch(verdict, out[1], sizeof *verdict);
    klab_zfp_compress_close(compressor);
    return stream;
}

static void check_decoding(const klab_zfp_problem *problem, unsigned char *stream, const klab_options *options,
                           bool is_aligned) {
    const size_t count = problem->k * problem->members;
    double *values = test_memory(count * sizeof *values);
    memset(values, 0xff, count * sizeof *values);
    double *out = placed(values, count, is_aligned);
    const double *in = misaligned((const double *)stream, klab_zfp_bytes(problem) / 8);
    klab_zfp_decompressor *decompressor = NULL;
    assert_ok(klab_zfp_decompress_open(&decompressor, problem, options));
    assert_ok(klab_zfp_decompress_run(decompressor, in, out, NULL));
    fetch(values, out, count * sizeof *values);
    klab_zfp_decompress_close(decompressor);
    assert_same_bytes(values, libzfp_values(problem, stream), count * sizeof *values, problem);
}

static void check_both_ways(klab_zfp_problem problem, const klab_options *options) {
    const double *values = awkward_values(&problem);
    unsigned char *want = libzfp_stream(&problem, values);
    unsigned char *arbitrary = arbitrary_stream(&problem);
    for (int is_aligned = 0; is_aligned < 2; is_aligned++) {
        uint64_t verdict = 0;
        assert_same_bytes(compressed(&problem, values, options, is_aligned, &verdict), want, klab_zfp_bytes(&problem),
                          &problem);
        assert_ok(klab_zfp_verdict_status(&problem, verdict));
        check_decoding(&problem, want, options, is_aligned);
        check_decoding(&problem, arbitrary, options, is_aligned);
    }
}

/* Every length of the last block, and every amount of padding after it. */
static void whole_words_with(const klab_options *options) {
    for (unsigned rate = 4; rate <= 16; rate *= 2) {
        for (size_t k = 1; k <= 17; k++)
            check_both_ways((klab_zfp_problem){0, k, 301, rate}, options);
        check_both_ways((klab_zfp_problem){0, 4101, 3, rate}, options);
        check_both_ways((klab_zfp_problem){0, 20002, 1, rate}, options);
        for (size_t k = 1020; k <= 1025; k++) /* A member that ends at about the end of a tile. */
            check_both_ways((klab_zfp_problem){0, k, 2, rate}, options);
    }
}

static void rates_and_lengths_with(const klab_options *options) {
    whole_words_with(options);
    if (strcmp(options->variant, "word") == 0) {
        klab_zfp_compressor *compressor = NULL;
        assert_fails(klab_zfp_compress_open(&compressor, &(klab_zfp_problem){0, 8, 1, 12}, options), KLAB_REFUSED,
                     "rates of 4, 8 and 16");
        return;
    }
    for (size_t i = 0; i < KLAB_LENGTH(RATES); i++) {
        check_both_ways((klab_zfp_problem){0, 4097 + i, 3, RATES[i]}, options);
        check_both_ways((klab_zfp_problem){0, 1 + i * 3, 150, RATES[i]}, options);
    }
    for (size_t k = 509; k <= 517; k += 4)
        check_both_ways((klab_zfp_problem){0, k, 5, 9.25}, options);
}

static void rates_and_lengths(void **state) {
    (void)state;
    for_each_variant(klab_zfp_compress_variants, rates_and_lengths_with);
    check_both_ways((klab_zfp_problem){0, 1001, 2, 5000},
                    &(klab_options){sizeof(klab_options), .backend = test_backend()});
}

/* From 2^20 blocks on, a thread of `word` takes two. The last tile is part full. */
static void two_blocks_a_thread(void **state) {
    (void)state;
    if (test_backend() != KLAB_CUDA)
        skip();
    check_both_ways((klab_zfp_problem){0, ((size_t)4 << 20) + 165, 1, 16},
                    &(klab_options){sizeof(klab_options), .backend = KLAB_CUDA, .variant = "word"});
}

/* The tuned kernels' own text, on the host. Blocks are counted through one member. */
typedef struct host_codec {
    void (*write)(zfp_block block, uint32_t *stream, size_t index, unsigned bits);
    void (*read)(const uint32_t *stream, size_t index, unsigned bits, double *values);
    unsigned max_bits;
} host_codec;

static void write_runs(zfp_block block, uint32_t *stream, size_t index, unsigned bits) {
    bit_writer writer = writer_at(stream, index * bits, bits);
    write_block_in_runs(&writer, block);
}

static void read_runs(const uint32_t *stream, size_t index, unsigned bits, double *values) {
    block_to_values(read_block_in_runs(reader_at(stream, index * bits, bits)), values);
}

static void put_word(uint64_t word, uint32_t *stream, size_t index, unsigned bits) {
    bit_writer writer = writer_at(stream, index * bits, bits);
    write_bits(&writer, (uint32_t)word, 32);
    write_bits(&writer, (uint32_t)(word >> 32), 32);
    writer_flush(&writer);
}

static void write_word(zfp_block block, uint32_t *stream, size_t index, unsigned bits) {
    put_word(word_from_block(block), stream, index, bits);
}

static void read_word(const uint32_t *stream, size_t index, unsigned bits, double *values) {
    bit_reader reader = reader_at(stream, index * bits, bits);
    const uint64_t low = read_bits(&reader, 32);
    values_from_word(low | (uint64_t)read_bits(&reader, 32) << 32, bits, values);
}

static const host_codec HOST_CODECS[] = {{write_runs, read_runs, 280}, {write_word, read_word, 64}};

static void check_on_host(const klab_zfp_problem *problem, const double *values, unsigned char *stream) {
    const unsigned bits = zfp_layout_of(problem).block_bits;
    const unsigned char *want_stream = libzfp_stream(problem, values);
    const double *want_values = libzfp_values(problem, stream);
    for (size_t i = 0; i < KLAB_LENGTH(HOST_CODECS) && bits <= HOST_CODECS[i].max_bits; i++) {
        uint32_t *encoded = test_memory(klab_zfp_bytes(problem));
        double *decoded = test_memory(problem->k * sizeof *decoded);
        for (size_t block = 0; block < problem->k / 4; block++) {
            HOST_CODECS[i].write(block_from_values(values + 4 * block), encoded, block, bits);
            HOST_CODECS[i].read((const uint32_t *)stream, block, bits, decoded + 4 * block);
        }
        assert_same_bytes(encoded, want_stream, klab_zfp_bytes(problem), problem);
        assert_same_bytes(decoded, want_values, problem->k * sizeof *decoded, problem);
    }
}

static void every_length_of_a_block(void **state) {
    (void)state;
    for (unsigned bits = BLOCK_HEADER_BITS; bits <= HOST_CODECS[0].max_bits; bits++) {
        const klab_zfp_problem problem = {0, 4000, 1, bits / 4.0};
        const double *values = awkward_values(&problem);
        check_on_host(&problem, values, libzfp_stream(&problem, values));
        check_on_host(&problem, values, arbitrary_stream(&problem));
    }
}

/* Blocks in which the three runs end at every triple of places, up to the block's end and beyond it, with every outcome
 * of the scans and every exponent. The bits between the tests are random. */
static unsigned char *stream_of_all_runs(const klab_zfp_problem *problem) {
    const zfp_layout layout = zfp_layout_of(problem);
    uint32_t *stream = test_memory(klab_zfp_bytes(problem));
    for (size_t i = 0; i < layout.member_blocks; i++) {
        const size_t planes[] = {i / 8 % 53, i / 8 / 53 % 27, i / 8 / 53 / 27};
        uint64_t word = klab_random(20, i);
        for (unsigned n = 3; n-- > 0;) {
            word = word << 1 | (i >> n & 1);
            if (n > 0 && !(i >> (n - 1) & 1))
                continue;
            word = word << 1 | 1;
            for (size_t plane = 0; plane < planes[n]; plane++)
                word = word << (n + 1) | (klab_random(21 + plane, 3 * i + n) % (1U << n)) << 1;
        }
        put_word(word << BLOCK_HEADER_BITS | klab_random(19, i) % 2048 * 2 | 1, stream, i, layout.block_bits);
    }
    return (unsigned char *)stream;
}

/* What those blocks decode to gives the encoders the same runs. */
static void every_end_of_a_run(void **state) {
    (void)state;
    for (unsigned rate = 4; rate <= 16; rate *= 2) {
        const klab_zfp_problem problem = {0, (size_t)4 * 8 * 53 * 27 * 18, 1, rate};
        unsigned char *stream = stream_of_all_runs(&problem);
        double *values = libzfp_values(&problem, stream);
        for (size_t i = 0; i < problem.k; i++)
            values[i] = isfinite(values[i]) ? values[i] : DBL_MAX;
        check_on_host(&problem, values, stream);
        check_decoding(&problem, stream, &(klab_options){sizeof(klab_options), .backend = test_backend()}, true);
    }
}

static void nonfinite_with(const klab_options *options) {
    const klab_zfp_problem problem = {0, 3001, 3, 16};
    double *values = awkward_values(&problem);
    memset(values + 3001 + 2000, 0, 4 * sizeof *values);
    values[9002] = 0;
    const unsigned char *want = libzfp_stream(&problem, values);
    values[3001 + 2000] = 1;
    values[3001 + 2002] = -INFINITY;
    values[3001 + 2003] = values[9002] = NAN;
    uint64_t verdict = 0;
    assert_same_bytes(compressed(&problem, values, options, false, &verdict), want, klab_zfp_bytes(&problem), &problem);
    assert_fails(klab_zfp_verdict_status(&problem, verdict), KLAB_INVALID, "value 2002 of member 1 is not finite");
    values[1001] = NAN;
    compressed(&problem, values, options, true, &verdict);
    assert_int_equal(verdict, 1001);
}

static void nonfinite_input_is_reported(void **state) {
    (void)state;
    for_each_variant(klab_zfp_compress_variants, nonfinite_with);
}

static void sizes_and_refusals(void **state) {
    (void)state;
    assert_int_equal(klab_zfp_bytes(&(klab_zfp_problem){0, 100, 0, 8}), 104);
    assert_int_equal(klab_zfp_bytes(&(klab_zfp_problem){0, 36, 11, 64.25}), 11 * 296);
    assert_fails(klab_zfp_validate(&(klab_zfp_problem){0, 0, 1, 8}), KLAB_INVALID, "at least 1 value");
    assert_fails(klab_zfp_validate(&(klab_zfp_problem){0, 4, 1, 0}), KLAB_INVALID, "rate");
    assert_fails(klab_zfp_validate(&(klab_zfp_problem){0, 4, 1, NAN}), KLAB_INVALID, "rate");
    assert_fails(klab_zfp_validate(&(klab_zfp_problem){0, SIZE_MAX / 2, 3, 8}), KLAB_NO_MEMORY, "beyond any memory");
    double *values = test_memory(64);
    assert_fails(klab_zfp_decompress_run(NULL, (char *)values + 33, values, NULL), KLAB_INVALID, "aligned");
}

int main(int argc, char **argv) {
    choose_backend(argc, argv);
    const struct CMUnitTest tests[] = {scratch_test(rates_and_lengths),           scratch_test(two_blocks_a_thread),
                                       scratch_test(every_length_of_a_block),     scratch_test(every_end_of_a_run),
                                       scratch_test(nonfinite_input_is_reported), scratch_test(sizes_and_refusals)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
