/* Raw doubles to a stream. The size table comes before the chunks but is known after them, so it is written last. */
#include <stdlib.h>
#include <string.h>

#include "apps/gfc/pipeline.h"
#include "base/device/range.h"

static const size_t MAX_RAW_BYTES = KLAB_GFC_MAX_VALUES * sizeof(double);

static klab_status changed_size(const gfc_job *job) {
    return KLAB_FAIL(KLAB_IO_ERROR, "%s changed its size while it was being read", job->source->name);
}

static klab_status read_values(const gfc_job *job, const gfc_lane *lane) {
    KLAB_RANGE("read");
    size_t got = 0;
    KLAB_TRY(klab_source_read(job->source, lane->values.host, gfc_lane_value_bytes(lane), &got));
    return got == gfc_lane_value_bytes(lane) ? klab_ok() : changed_size(job);
}

static klab_status enqueue(const gfc_lane *lane, klab_gfc_compressor *compressor) {
    KLAB_TRY(gfc_lane_upload(lane, lane->values, gfc_lane_value_bytes(lane)));
    KLAB_TRY(
        klab_gfc_compress_run(compressor, lane->values.device, lane->stream.device, lane->length.device, lane->queue));
    return gfc_lane_download(lane, lane->length, sizeof(uint64_t));
}

/* The length comes back first, so that only the used part of the stream has to follow. */
static klab_status encode(const gfc_lane *lane) {
    KLAB_RANGE("encode");
    klab_gfc_compressor *compressor = NULL;
    KLAB_TRY(klab_gfc_compress_open(&compressor, &lane->part, &lane->options));
    const klab_status status = gfc_lane_wait(lane, enqueue(lane, compressor));
    klab_gfc_compress_close(compressor);
    KLAB_TRY(status);
    const uint64_t length = *gfc_host_word(lane->length);
    if (length < klab_gfc_frame_bytes(&lane->part) || length > klab_gfc_bound(&lane->part))
        return KLAB_FAIL(KLAB_FAULT, "the encoder returned an impossible length");
    return gfc_lane_wait(lane, gfc_lane_download(lane, lane->stream, length));
}

static klab_status write_chunks(gfc_job *job, const gfc_lane *lane) {
    KLAB_RANGE("write");
    const uint8_t *stream = lane->stream.host;
    const size_t frame_bytes = klab_gfc_frame_bytes(&lane->part);
    const size_t chunk_bytes = *gfc_host_word(lane->length) - frame_bytes;
    memcpy(gfc_job_sizes(job, &lane->part), stream + KLAB_GFC_HEADER_BYTES, frame_bytes - KLAB_GFC_HEADER_BYTES);
    job->stream_bytes += chunk_bytes;
    return klab_sink_write(job->sink, stream + frame_bytes, chunk_bytes);
}

/* Where every chunk begins depends on the count, so a pipe has to be read to its end first. */
static klab_status count_values(gfc_job *job) {
    size_t bytes = 0;
    KLAB_TRY(klab_source_measure(job->source, MAX_RAW_BYTES + 1, &bytes));
    if (bytes > MAX_RAW_BYTES)
        return KLAB_FAIL(KLAB_INVALID, "%s has more than the %d values (16 GiB) that a stream can hold; split it",
                         job->source->name, KLAB_GFC_MAX_VALUES);
    if (bytes % sizeof(double) != 0)
        return KLAB_FAIL(KLAB_INVALID, "%s has %zu bytes, which is no whole number of 8-byte doubles",
                         job->source->name, bytes);
    job->whole = job->options->problem;
    job->whole.n = bytes / sizeof(double);
    return klab_gfc_settle(&job->whole);
}

static klab_status require_end(const gfc_job *job) {
    char extra = 0;
    size_t got = 0;
    KLAB_TRY(klab_source_read(job->source, &extra, 1, &got));
    return got == 0 ? klab_ok() : changed_size(job);
}

klab_status gfc_compress(gfc_job *job) {
    static const gfc_stages STAGES = {read_values, encode, write_chunks};
    KLAB_TRY(gfc_check_old_stream(job));
    KLAB_TRY(count_values(job));
    const size_t frame_bytes = klab_gfc_frame_bytes(&job->whole);
    job->frame = malloc(frame_bytes);
    if (!job->frame)
        return KLAB_OUT_OF_MEMORY;
    job->stream_bytes = frame_bytes;
    job->has_trailer = !job->options->has_original_form;
    KLAB_TRY(klab_gfc_header_write(&job->whole, job->frame));
    KLAB_TRY(klab_sink_leave_gap(job->sink, frame_bytes));
    KLAB_TRY(gfc_pipeline_run(job, &STAGES));
    KLAB_TRY(require_end(job));
    uint8_t trailer[KLAB_GFC_TRAILER_BYTES];
    klab_gfc_trailer_write(job->checksum, trailer);
    KLAB_TRY(klab_sink_write(job->sink, trailer, job->has_trailer ? sizeof trailer : 0));
    return klab_sink_fill_gap(job->sink, job->frame, frame_bytes);
}
