#include "harness/results/method.h"

#include <string.h>

klab_timing klab_timing_of(klab_backend backend, bool hot, bool uses_cupti) {
    if (backend == KLAB_CPU)
        return (klab_timing){"clock", hot ? "none" : "read"};
    return (klab_timing){uses_cupti ? "cupti" : "events", hot ? "none" : "write-read"};
}

/* The first release had the default timers, and on a GPU its flush only wrote. */
static klab_timing as_recorded(klab_backend backend, bool hot, const char *timer, const char *flush) {
    const klab_timing today = klab_timing_of(backend, hot, false);
    const char *first_flush = backend == KLAB_CPU || hot ? today.flush : "write";
    return (klab_timing){*timer ? timer : today.timer, *flush ? flush : first_flush};
}

klab_timing klab_timing_of_row(const klab_table *results, size_t row) {
    return as_recorded(strcmp(klab_table_text(results, row, "backend"), "cpu") == 0 ? KLAB_CPU : KLAB_CUDA,
                       strcmp(klab_table_text(results, row, "cache"), "hot") == 0,
                       klab_table_text(results, row, "timer"), klab_table_text(results, row, "flush"));
}

bool klab_same_timing(klab_timing one, klab_timing other) {
    return strcmp(one.timer, other.timer) == 0 && strcmp(one.flush, other.flush) == 0;
}

void klab_add_timing(GString *text, klab_timing timing) {
    g_string_append_printf(text, "timer %s, flush %s", timing.timer, timing.flush);
}

static json_t *gpu_of(const json_t *manifest) {
    return json_object_get(json_object_get(manifest, "devices"), klab_backend_name(KLAB_CUDA));
}

klab_status klab_manifest_set_timing(json_t *manifest, bool uses_cupti) {
    const klab_timing timing = klab_timing_of(KLAB_CUDA, false, uses_cupti);
    if (!gpu_of(manifest))
        return klab_ok();
    KLAB_TRY(klab_json_put(gpu_of(manifest), "timer", json_string(timing.timer)));
    return klab_json_put(gpu_of(manifest), "flush", json_string(timing.flush));
}

static klab_timing timing_of_gpu(const json_t *gpu) {
    return as_recorded(KLAB_CUDA, false, klab_json_text(gpu, "timer"), klab_json_text(gpu, "flush"));
}

klab_status klab_manifest_check_timing(const json_t *stored, const json_t *other) {
    const klab_timing then = timing_of_gpu(gpu_of(stored));
    const klab_timing now = timing_of_gpu(gpu_of(other));
    if (!gpu_of(stored) || !gpu_of(other) || klab_same_timing(then, now))
        return klab_ok();
    if (strcmp(then.flush, now.flush) != 0)
        return KLAB_FAIL(
            KLAB_INVALID,
            "it was measured by another version of klab, whose flush of the GPU's cache was `%s`, not `%s`", then.flush,
            now.flush);
    return KLAB_FAIL(KLAB_INVALID, "it was measured with --timer %s, not %s", then.timer, now.timer);
}
