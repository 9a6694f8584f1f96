/* The GPU's tracer: CUPTI's activity records. */
#include "harness/platform/cupti_config.h"
#include "harness/platform/trace.h"

#if KLAB_HAVE_CUPTI
#include <cupti_activity.h>
#include <cupti_version.h>
#include <dlfcn.h>
#include <glib.h>
#include <string.h>

#include "harness/platform/cupti_library.h"

/* The versions of CUDA 12.0 and 14.0. Between them, records have only grown at their ends, so the structs of the first
 * read them all. */
enum { FIRST_VERSION = 18, END_OF_VERSIONS = 140000 };

enum { BUFFER_BYTES = 256 << 10 }; /* About a thousand records. CUPTI clears one for every sample. */

/* ---- The library ---- */

/* clang-format off */
#define FUNCTIONS(ENTRY)                                                                                               \
    ENTRY(GetVersion) ENTRY(GetResultString) ENTRY(Subscribe) ENTRY(Unsubscribe) ENTRY(ActivityRegisterCallbacks)      \
    ENTRY(ActivityEnable) ENTRY(ActivityDisable) ENTRY(ActivityFlushAll) ENTRY(ActivityGetNextRecord)                  \
    ENTRY(ActivityGetNumDroppedRecords)
/* clang-format on */

#define DECLARE(name) __typeof__(&cupti##name) name; /* NOLINT(bugprone-macro-parentheses): a member's name. */
static struct { FUNCTIONS(DECLARE) } cupti;

/* `function` is the address of a function pointer. */
static klab_status find(void *library, const char *name, void *function) {
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address ? klab_ok() : KLAB_FAIL(KLAB_REFUSED, "this CUPTI lacks %s", name);
}

static klab_status from_cupti(CUptiResult result, const char *function) {
    const char *name = "an error";
    if (result == CUPTI_SUCCESS)
        return klab_ok();
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        return KLAB_FAIL(KLAB_REFUSED, "a profiler, a debugger or a sanitizer has taken CUPTI; run without it");
    cupti.GetResultString(result, &name);
    return KLAB_FAIL(KLAB_REFUSED, "cupti%s failed with %s (%d)", function, name, (int)result);
}
#define TRY_CUPTI(name, ...) KLAB_TRY(from_cupti(cupti.name(__VA_ARGS__), #name))

static klab_status load_library(void) {
    static void *library;
    uint32_t version = 0;
    if (!library)
        KLAB_TRY(klab_cupti_find(&library));
#define FIND(name) KLAB_TRY(find(library, "cupti" #name, &cupti.name));
    FUNCTIONS(FIND)
    TRY_CUPTI(GetVersion, &version);
    if (version < FIRST_VERSION || version >= END_OF_VERSIONS)
        return KLAB_FAIL(KLAB_REFUSED, "this CUPTI has version %u, and klab reads the records of CUDA 12 and 13",
                         version);
    return klab_ok();
}

/* ---- Records ---- */

/* CUPTI may hand a buffer back on a thread of its own. */
static GMutex lock;
static klab_trace gathered;

/* `completed` is later than `end` where a kernel has launched others, and zero where it is not known. */
static klab_activity activity_of_kernel(const CUpti_ActivityKernel9 *kernel) {
    return (klab_activity){.start = kernel->start,
                           .end = MAX(kernel->end, kernel->completed),
                           .stream = kernel->streamId,
                           .name = kernel->name ? kernel->name : "",
                           .is_in_graph = kernel->graphId != 0,
                           .grid = {kernel->gridX, kernel->gridY, kernel->gridZ},
                           .block = {kernel->blockX, kernel->blockY, kernel->blockZ},
                           .registers = kernel->registersPerThread,
                           .carveout =
                               kernel->isSharedMemoryCarveoutRequested && kernel->sharedMemoryCarveoutRequested <= 100
                                   ? kernel->sharedMemoryCarveoutRequested
                                   : -1,
                           .shared_bytes = (size_t)kernel->staticSharedMemory + (size_t)kernel->dynamicSharedMemory};
}

static void add_record(const CUpti_Activity *record) {
    const CUpti_ActivityMemcpy5 *copy = (const void *)record;
    const CUpti_ActivityMemset4 *fill = (const void *)record;
    klab_activity activity;
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL || record->kind == CUPTI_ACTIVITY_KIND_KERNEL)
        activity = activity_of_kernel((const void *)record);
    else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY)
        activity = (klab_activity){.start = copy->start, .end = copy->end, .stream = copy->streamId};
    else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET)
        activity = (klab_activity){.start = fill->start, .end = fill->end, .stream = fill->streamId};
    else
        return;
    klab_trace_add(&gathered, &activity);
}

static void CUPTIAPI give_buffer(uint8_t **buffer, size_t *bytes, size_t *most_records) {
    *buffer = g_malloc(BUFFER_BYTES);
    *bytes = BUFFER_BYTES;
    *most_records = 0; /* As many as fit. */
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t bytes, size_t used) {
    CUpti_Activity *record = NULL;
    CUptiResult result = CUPTI_ERROR_MAX_LIMIT_REACHED;
    size_t dropped = 0;
    (void)bytes;
    cupti.ActivityGetNumDroppedRecords(context, stream, &dropped);
    g_mutex_lock(&lock);
    while (used > 0 && (result = cupti.ActivityGetNextRecord(buffer, used, &record)) == CUPTI_SUCCESS)
        add_record(record);
    gathered.is_incomplete |= dropped > 0 || result != CUPTI_ERROR_MAX_LIMIT_REACHED;
    g_mutex_unlock(&lock);
    g_free(buffer);
}

static klab_status collect(klab_trace *trace) {
    TRY_CUPTI(ActivityFlushAll, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    g_mutex_lock(&lock);
    *trace = gathered;
    gathered = (klab_trace){0};
    g_mutex_unlock(&lock);
    return klab_ok();
}

/* ---- Starting and stopping ---- */

static CUpti_SubscriberHandle subscriber;
static CUpti_ActivityKind kinds[] = {CUPTI_ACTIVITY_KIND_INVALID, CUPTI_ACTIVITY_KIND_MEMCPY,
                                     CUPTI_ACTIVITY_KIND_MEMSET};

static void CUPTIAPI ignore(void *context, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data) {
    (void)context, (void)domain, (void)id, (void)data;
}

static void stop(void) {
    klab_trace unread;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        cupti.ActivityDisable(kinds[i]);
    (void)collect(&unread);
    cupti.Unsubscribe(subscriber);
}

static klab_status enable(void) {
    TRY_CUPTI(ActivityRegisterCallbacks, give_buffer, take_buffer);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        TRY_CUPTI(ActivityEnable, kinds[i]);
    return klab_ok();
}

/* No callback is wanted. Subscribing is how CUPTI's clients find out about each other. */
static klab_status start(klab_trace_mode mode) {
    KLAB_TRY(load_library());
    TRY_CUPTI(Subscribe, &subscriber, ignore, NULL);
    kinds[0] = mode == KLAB_TRACE_SERIAL ? CUPTI_ACTIVITY_KIND_KERNEL : CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
    const klab_status status = enable();
    if (klab_failed(status))
        stop();
    return status;
}

const klab_tracer klab_cupti_tracer = {.start = start, .stop = stop, .collect = collect};

#else

static klab_status refuse(klab_trace_mode mode) {
    (void)mode;
    return KLAB_FAIL(KLAB_REFUSED, "klab was built without CUPTI's headers; install CUPTI, and configure it afresh");
}

const klab_tracer klab_cupti_tracer = {.start = refuse};

#endif
