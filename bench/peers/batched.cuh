/* A codec of nvCOMP's batched interface, for round_trip.cuh. The values are cut into chunks, and each chunk's stream
 * stays at its worst-case place. A `Format` has
 *
 *     describe()                       its name, idea and `chunk` knob
 *     options()                        a pair of its options, for compression and decompression
 *     BOUND, COMPRESS, DECOMPRESS,
 *     COMPRESS_TEMP, DECOMPRESS_TEMP   its functions */
#ifndef KLAB_BENCH_PEERS_BATCHED_CUH
#define KLAB_BENCH_PEERS_BATCHED_CUH

#include <numeric>
#include <vector>

#include <nvcomp.h>

#include "bench/peers/round_trip.cuh"

enum { KNOB_CHUNK };

constexpr klab_knob chunk_knob(int64_t preset) {
    return {"chunk", preset, 4, 1024, "KiB a chunk"};
}

/* The arrays that nvCOMP takes, with an entry for each chunk. */
struct Chunks {
    void **raw, **coded;
    size_t *raw_sizes, *coded_sizes, *decoded_sizes;
    nvcompStatus_t *statuses;
};

static __global__ void lay_out_chunks(Chunks chunks, char *raw, size_t raw_bytes, size_t raw_stride, char *coded,
                                      size_t coded_stride) {
    const size_t i = thread_in_line();
    if (i * raw_stride >= raw_bytes)
        return;
    chunks.raw[i] = raw + i * raw_stride;
    chunks.raw_sizes[i] = klab_min(raw_stride, raw_bytes - i * raw_stride);
    chunks.coded[i] = coded + i * coded_stride;
}

template <typename Format>
class Batched {
  public:
    static klab_variant describe() {
        return Format::describe();
    }

    klab_status open(const klab_call *call, size_t bytes) {
        stream = call->stream;
        raw_bytes = bytes;
        raw_stride = call->knobs[KNOB_CHUNK] * 1024;
        count = klab_divide_up(raw_bytes, raw_stride);
        size_t to_compress = 0, to_decompress = 0;
        KLAB_TRY(status_of(Format::BOUND(raw_stride, options.first, &coded_stride)));
        KLAB_TRY(status_of(Format::COMPRESS_TEMP(count, raw_stride, options.first, &to_compress, bytes, stream)));
        KLAB_TRY(status_of(Format::DECOMPRESS_TEMP(count, raw_stride, options.second, &to_decompress, bytes, stream)));
        coded_stride = klab_round_up(coded_stride, 256);
        temp_bytes = klab_max(to_compress, to_decompress);
        KLAB_TRY(temp.allocate(temp_bytes));
        KLAB_TRY(coded.allocate(count * coded_stride));
        KLAB_TRY(arrays.allocate(count * sizeof(Chunks)));
        void **const pointers = arrays.as<void *>();
        size_t *const sizes = arrays.as<size_t>() + 2 * count;
        chunks = {pointers,      pointers + count,  sizes,
                  sizes + count, sizes + 2 * count, reinterpret_cast<nvcompStatus_t *>(sizes + 3 * count)};
        return klab_ok();
    }

    klab_status aim_at(void *values) {
        return make_launch("lay_out_chunks", lay_out_chunks, line_of(klab_divide_up(count, 256)), line_of(256))
            .start(stream, chunks, static_cast<char *>(values), raw_bytes, raw_stride, coded.as<char>(), coded_stride);
    }

    klab_status compress() {
        return status_of(Format::COMPRESS(chunks.raw, chunks.raw_sizes, raw_stride, count, temp.as(), temp_bytes,
                                          chunks.coded, chunks.coded_sizes, options.first, chunks.statuses, stream));
    }

    klab_status decompress() {
        return status_of(Format::DECOMPRESS(chunks.coded, chunks.coded_sizes, chunks.raw_sizes, chunks.decoded_sizes,
                                            count, temp.as(), temp_bytes, chunks.raw, options.second, chunks.statuses,
                                            stream));
    }

    klab_status wipe() {
        return klab_fill(KLAB_CUDA, coded.as(), 0xff, count * coded_stride, stream);
    }

    double coded_bytes() const {
        std::vector<size_t> sizes(count);
        if (klab_failed(klab_copy(KLAB_CUDA, sizes.data(), chunks.coded_sizes, count * sizeof(size_t), stream)) ||
            klab_failed(klab_stream_wait(KLAB_CUDA, stream)))
            return NAN;
        return std::accumulate(sizes.begin(), sizes.end(), 0.0);
    }

  private:
    static klab_status status_of(nvcompStatus_t status) {
        return status == nvcompSuccess ? klab_ok() : KLAB_FAIL(KLAB_FAULT, "nvCOMP: %s", nvcompGetStatusString(status));
    }

    klab_stream stream;
    const decltype(Format::options()) options = Format::options();
    size_t raw_bytes, raw_stride, coded_stride, count, temp_bytes;
    DeviceMemory coded, temp, arrays;
    Chunks chunks;
};

#endif
