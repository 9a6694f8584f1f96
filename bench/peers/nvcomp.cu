/* The lossless codecs of NVIDIA's nvCOMP that suit doubles, as peers in the GFC cases. */
#include <nvcomp/ans.h>
#include <nvcomp/cascaded.h>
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

/* It has no mode for doubles. That for floats codes their exponents alone, and is its best on them. */
struct Ans {
    FUNCTIONS_OF(ANS);

    static klab_variant describe() {
        return {.name = "peer-ans", .idea = "nvCOMP's ANS, as for floats, in chunks", .knobs = {chunk_knob(256)}};
    }

    /* A decoder that is told the encoder's settings takes a quicker kernel. */
    static auto options() {
        auto both = DEFAULTS_OF(ANS);
        both.first.data_type = both.second.data_type = NVCOMP_TYPE_FLOAT32;
        both.first.states_per_lane = both.second.states_per_lane = 2;
        both.first.max_sub_chunk_count = both.second.max_sub_chunk_count = 8;
        return both;
    }
};

struct Cascaded {
    FUNCTIONS_OF(Cascaded);

    static klab_variant describe() {
        return {.name = "peer-cascaded",
                .idea = "nvCOMP's symmetric Cascaded, as for 64-bit integers, in chunks",
                .knobs = {chunk_knob(32)}};
    }

    static auto options() {
        auto both = DEFAULTS_OF(Cascaded);
        both.first.common_opts.data_type = NVCOMP_TYPE_LONGLONG;
        both.first.common_opts.mode = NVCOMP_CASCADED_MODE_SYMMETRIC;
        both.second.common_opts = both.first.common_opts;
        return both;
    }
};

struct Zstd {
    FUNCTIONS_OF(Zstd);

    static klab_variant describe() {
        return {.name = "peer-zstd", .idea = "nvCOMP's Zstandard, in chunks", .knobs = {chunk_knob(64)}};
    }

    static auto options() {
        return DEFAULTS_OF(Zstd);
    }
};

template <typename Codec>
const klab_variant COMPRESSOR = RoundTrip<Codec>::compressor();

template <typename Codec>
const klab_variant DECOMPRESSOR = RoundTrip<Codec>::decompressor();

} // namespace

#define EACH_CODEC(side) &side<Bitcomp>, &side<Batched<Ans>>, &side<Batched<Cascaded>>, &side<Batched<Zstd>>

const klab_variant *const nvcomp_compressors[] = {EACH_CODEC(COMPRESSOR), nullptr};
const klab_variant *const nvcomp_decompressors[] = {EACH_CODEC(DECOMPRESSOR), nullptr};
