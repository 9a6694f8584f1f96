/* The lossless codecs of NVIDIA's nvCOMP that suit doubles, as peers in the GFC cases. */
#include <nvcomp/ans.h>
#include <nvcomp/bitcomp.h>
#include <nvcomp/cascaded.h>
#include <nvcomp/gdeflate.h>
#include <nvcomp/lz4.h>
#include <nvcomp/native/bitcomp.h>
#include <nvcomp/zstd.h>

#include "bench/peers/batched.cuh"
#include "bench/peers/peers.h"

namespace {

/* Its native interface, which makes one finished stream, as GFC does. */
class Bitcomp {
  public:
    static klab_variant describe() {
        return {.name = "peer-bitcomp", .idea = "nvCOMP's Bitcomp, lossless, in its own format"};
    }

    ~Bitcomp() {
        if (plan)
            bitcompDestroyPlan(plan);
    }

    klab_status open(const klab_call *call, size_t raw_bytes) {
        stream = call->stream;
        bound = bitcompMaxBuflen(raw_bytes);
        KLAB_TRY(coded.allocate(bound));
        KLAB_TRY(
            status_of(bitcompCreatePlan(&plan, raw_bytes, BITCOMP_FP64_DATA, BITCOMP_LOSSLESS, BITCOMP_DEFAULT_ALGO)));
        return status_of(bitcompSetStream(plan, stream));
    }

    klab_status aim_at(void *buffer) {
        values = buffer;
        return klab_ok();
    }

    klab_status compress() {
        return status_of(bitcompCompressLossless(plan, values, coded.as()));
    }

    klab_status decompress() {
        return status_of(bitcompUncompress(plan, coded.as(), values));
    }

    klab_status wipe() {
        return klab_fill(KLAB_CUDA, coded.as(), 0xff, bound, stream);
    }

    double coded_bytes() const {
        size_t bytes = 0;
        return bitcompGetCompressedSize(coded.as(), &bytes) == BITCOMP_SUCCESS ? double(bytes) : NAN;
    }

  private:
    static klab_status status_of(bitcompResult_t result) {
        return result == BITCOMP_SUCCESS ? klab_ok()
                                         : KLAB_FAIL(KLAB_FAULT, "Bitcomp failed with code %d", int(result));
    }

    klab_stream stream;
    bitcompHandle_t plan = nullptr;
    size_t bound;
    void *values;
    DeviceMemory coded;
};

#define FUNCTIONS_OF(name)                                                                                             \
    static constexpr auto BOUND = nvcompBatched##name##CompressGetMaxOutputChunkSize;                                  \
    static constexpr auto COMPRESS = nvcompBatched##name##CompressAsync;                                               \
    static constexpr auto DECOMPRESS = nvcompBatched##name##DecompressAsync;                                           \
    static constexpr auto COMPRESS_TEMP = nvcompBatched##name##CompressGetTempSize;                                    \
    static constexpr auto DECOMPRESS_TEMP = nvcompBatched##name##DecompressGetTempSize

#define DEFAULTS_OF(name)                                                                                              \
    std::pair(nvcompBatched##name##CompressDefaultOpts, nvcompBatched##name##DecompressDefaultOpts)

constexpr klab_knob MODE = {"mode", 1, 1, 9, "x"};

struct BitcompChunks {
    FUNCTIONS_OF(Bitcomp);

    static klab_variant describe() {
        return {.name = "peer-bitcomp-chunks", .idea = "x", .knobs = {chunk_knob(64), MODE}};
    }

    static auto options(const int64_t *knobs) {
        auto both = DEFAULTS_OF(Bitcomp);
        both.first.data_type = knobs[1] == 2 ? NVCOMP_TYPE_LONGLONG : NVCOMP_TYPE_ULONGLONG;
        both.first.algorithm = knobs[1] == 3;
        return both;
    }
};

struct Cascaded {
    FUNCTIONS_OF(Cascaded);

    static klab_variant describe() {
        return {.name = "peer-cascaded", .idea = "x", .knobs = {chunk_knob(64), MODE}};
    }

    static auto options(const int64_t *knobs) {
        auto both = DEFAULTS_OF(Cascaded);
        both.first.common_opts.data_type = NVCOMP_TYPE_LONGLONG;
        if (knobs[1] > 1)
            both.first.common_opts.mode = NVCOMP_CASCADED_MODE_SYMMETRIC;
        if (knobs[1] == 3)
            both.first.fine_grained_encoding_flags =
                NVCOMP_CASCADED_FINE_GRAINED_ENCODING_DELTA | NVCOMP_CASCADED_FINE_GRAINED_ENCODING_FOR;
        both.second.common_opts = both.first.common_opts;
        return both;
    }
};

struct Ans {
    FUNCTIONS_OF(ANS);

    static klab_variant describe() {
        return {.name = "peer-ans", .idea = "x", .knobs = {chunk_knob(64), MODE}};
    }

    static auto options(const int64_t *knobs) {
        auto both = DEFAULTS_OF(ANS);
        both.first.data_type = both.second.data_type = knobs[1] == 1   ? NVCOMP_TYPE_CHAR
                                                       : knobs[1] == 2 ? NVCOMP_TYPE_FLOAT32
                                                                       : NVCOMP_TYPE_FLOAT16;
        both.first.states_per_lane = both.second.states_per_lane = 2;
        both.first.max_sub_chunk_count = both.second.max_sub_chunk_count = 8;
        return both;
    }
};

struct Lz4 {
    FUNCTIONS_OF(LZ4);

    static klab_variant describe() {
        return {.name = "peer-lz4", .idea = "x", .knobs = {chunk_knob(64)}};
    }

    static auto options(const int64_t *) {
        auto both = DEFAULTS_OF(LZ4);
        both.first.data_type = both.second.data_type = NVCOMP_TYPE_UINT;
        both.first.bitshuffle_mode = both.second.bitshuffle_mode = NVCOMP_BITSHUFFLE_MSB_FIRST;
        return both;
    }
};

struct Gdeflate {
    FUNCTIONS_OF(Gdeflate);

    static klab_variant describe() {
        return {.name = "peer-gdeflate", .idea = "x", .knobs = {chunk_knob(64)}};
    }

    static auto options(const int64_t *) {
        return DEFAULTS_OF(Gdeflate);
    }
};

struct Zstd {
    FUNCTIONS_OF(Zstd);

    static klab_variant describe() {
        return {.name = "peer-zstd",
                .idea = "nvCOMP's Zstandard, which is slow and finds values that recur",
                .knobs = {chunk_knob(64)}};
    }

    static auto options(const int64_t *) {
        return DEFAULTS_OF(Zstd);
    }
};

template <typename Codec>
const klab_variant COMPRESSOR = RoundTrip<Codec>::compressor();

template <typename Codec>
const klab_variant DECOMPRESSOR = RoundTrip<Codec>::decompressor();

} // namespace

#define EACH_CODEC(side)                                                                                               \
    &side<Bitcomp>, &side<Batched<BitcompChunks>>, &side<Batched<Cascaded>>, &side<Batched<Ans>>, &side<Batched<Lz4>>, \
        &side<Batched<Gdeflate>>, &side<Batched<Zstd>>

const klab_variant *const nvcomp_compressors[] = {EACH_CODEC(COMPRESSOR), nullptr};
const klab_variant *const nvcomp_decompressors[] = {EACH_CODEC(DECOMPRESSOR), nullptr};
