/* Makes another library's lossless codec a variant of the GFC cases. It has a format of its own, so it is checked by a
 * round trip: untimed, its stream is turned into GFC's, or made from it. A `Codec` holds its stream, and has
 *
 *     open(call, raw_bytes)      makes all that a caller would reuse
 *     aim_at(values)             names the buffer of the next calls; it is not timed
 *     compress(), decompress()   enqueue on the call's stream
 *     wipe()                     destroys its stream
 *     coded_bytes()              the stream's size, or NaN */
#ifndef KLAB_BENCH_PEERS_ROUND_TRIP_CUH
#define KLAB_BENCH_PEERS_ROUND_TRIP_CUH

#include <memory>

#include <klab/gfc.h>

#include "base/device/launch.cuh"

/* GPU memory that goes with its owner. */
class DeviceMemory {
  public:
    klab_status allocate(size_t bytes) {
        void *memory = nullptr;
        KLAB_TRY(klab_alloc(KLAB_CUDA, bytes, &memory));
        owned.reset(memory);
        return klab_ok();
    }

    template <typename T = void>
    T *as() const {
        return static_cast<T *>(owned.get());
    }

  private:
    std::unique_ptr<void, cudaError_t (*)(void *)> owned{nullptr, cudaFree};
};

template <typename Codec>
class RoundTrip {
  public:
    static klab_variant compressor() {
        return variant(open<open_gfc_compressor>, wipe_stream, compress, recode_as_gfc);
    }

    static klab_variant decompressor() {
        return variant(open<open_gfc_decompressor>, recode_from_gfc, decompress, supply_verdict);
    }

    ~RoundTrip() {
        klab_gfc_compress_close(to_gfc);
        klab_gfc_decompress_close(from_gfc);
    }

  private:
    Codec codec;
    DeviceMemory decoded, verdict;
    klab_gfc_compressor *to_gfc = nullptr;
    klab_gfc_decompressor *from_gfc = nullptr;

    static klab_variant variant(klab_status (*open)(klab_call *), klab_call_function pack, klab_call_function run,
                                klab_call_function unpack) {
        klab_variant made = Codec::describe();
        made.open = open;
        made.close = [](klab_call *call) { delete &of(call); };
        made.pack = pack;
        made.run = run;
        made.unpack = unpack;
        made.ratio = [](const klab_call *call) { return double(raw_bytes(call)) / of(call).codec.coded_bytes(); };
        return made;
    }

    static RoundTrip &of(const klab_call *call) {
        return *static_cast<RoundTrip *>(call->state);
    }

    static const klab_gfc_problem *problem_of(const klab_call *call) {
        return static_cast<const klab_gfc_problem *>(call->problem);
    }

    static size_t raw_bytes(const klab_call *call) {
        return problem_of(call)->n * sizeof(double);
    }

    template <klab_status (*OpenGfc)(RoundTrip &, const klab_gfc_problem *, const klab_options &)>
    static klab_status open(klab_call *call) {
        auto trip = std::make_unique<RoundTrip>();
        KLAB_TRY(trip->decoded.allocate(raw_bytes(call)));
        KLAB_TRY(trip->codec.open(call, raw_bytes(call)));
        KLAB_TRY(OpenGfc(*trip, problem_of(call), {.backend = KLAB_CUDA, .device = call->device->index}));
        call->state = trip.release();
        return klab_ok();
    }

    /* ---- gfc_compress ---- */

    static klab_status open_gfc_compressor(RoundTrip &trip, const klab_gfc_problem *problem,
                                           const klab_options &options) {
        return klab_gfc_compress_open(&trip.to_gfc, problem, &options);
    }

    /* So that a run cannot pass on the stream of the one before. */
    static klab_status wipe_stream(const klab_call *call) {
        KLAB_TRY(of(call).codec.wipe());
        return of(call).codec.aim_at(call->buffers[KLAB_GFC_COMPRESS_VALUES]);
    }

    static klab_status compress(const klab_call *call) {
        return of(call).codec.compress();
    }

    static klab_status recode_as_gfc(const klab_call *call) {
        RoundTrip &trip = of(call);
        double *const values = trip.decoded.as<double>();
        KLAB_TRY(klab_fill(KLAB_CUDA, values, 0xff, raw_bytes(call), call->stream));
        KLAB_TRY(trip.codec.aim_at(values));
        KLAB_TRY(trip.codec.decompress());
        return klab_gfc_compress_run(trip.to_gfc, values, call->buffers[KLAB_GFC_COMPRESS_STREAM],
                                     static_cast<uint64_t *>(call->buffers[KLAB_GFC_COMPRESS_LENGTH]), call->stream);
    }

    /* ---- gfc_decompress ---- */

    static klab_status open_gfc_decompressor(RoundTrip &trip, const klab_gfc_problem *problem,
                                             const klab_options &options) {
        KLAB_TRY(trip.verdict.allocate(sizeof(uint64_t)));
        return klab_gfc_decompress_open(&trip.from_gfc, problem, &options);
    }

    static klab_status recode_from_gfc(const klab_call *call) {
        RoundTrip &trip = of(call);
        double *const values = trip.decoded.as<double>();
        KLAB_TRY(klab_gfc_decompress_run(trip.from_gfc, call->buffers[KLAB_GFC_DECOMPRESS_STREAM],
                                         static_cast<uint64_t *>(call->buffers[KLAB_GFC_DECOMPRESS_LENGTH]), values,
                                         trip.verdict.as<uint64_t>(), call->stream));
        KLAB_TRY(trip.codec.aim_at(values));
        KLAB_TRY(trip.codec.compress());
        return trip.codec.aim_at(call->buffers[KLAB_GFC_DECOMPRESS_VALUES]);
    }

    static klab_status decompress(const klab_call *call) {
        return of(call).codec.decompress();
    }

    /* The case has an output for GFC's verdict on its stream. */
    static klab_status supply_verdict(const klab_call *call) {
        return klab_fill(KLAB_CUDA, call->buffers[KLAB_GFC_DECOMPRESS_VERDICT], KLAB_GFC_GOOD, sizeof(uint64_t),
                         call->stream);
    }
};

#endif
