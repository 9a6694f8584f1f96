/* A stand-in for libcupti, which writes the toolkit's own records. */
#include "tests/harness/cupti_stand_in.h"

#include <cupti_activity.h>
#include <cupti_version.h>
#include <string.h>

#if CUPTI_API_VERSION >= 130000
typedef CUpti_ActivityKernel10 kernel_record;
#else
typedef CUpti_ActivityKernel9 kernel_record;
#endif

typedef union record {
    kernel_record kernel;
    CUpti_ActivityMemcpy5 copy;
    CUpti_ActivityMemset4 fill;
} record;

cupti_stand_in stand_in = {.version = CUPTI_API_VERSION};

static CUpti_BuffersCallbackRequestFunc request_buffer;
static CUpti_BuffersCallbackCompleteFunc complete_buffer;
static bool is_enabled[CUPTI_ACTIVITY_KIND_COUNT];

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
CUptiResult cuptiGetVersion(uint32_t *version) {
    *version = stand_in.version;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **name) {
    *name = result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES ? "CUPTI_ERROR_INSUFFICIENT_PRIVILEGES" : "another";
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback, void *context) {
    (void)subscriber, (void)callback, (void)context;
    if (stand_in.has_subscriber)
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    stand_in.has_subscriber = true;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle subscriber) {
    (void)subscriber;
    stand_in.has_subscriber = false;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
    request_buffer = request;
    complete_buffer = complete;
    return CUPTI_SUCCESS;
}

static CUptiResult set_kind(CUpti_ActivityKind kind, bool is_on) {
    stand_in.kinds += is_on - is_enabled[kind];
    is_enabled[kind] = is_on;
    stand_in.traces_serially = is_enabled[CUPTI_ACTIVITY_KIND_KERNEL];
    stand_in.traces_concurrently = is_enabled[CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL];
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
    return stand_in.lacks_privilege && stand_in.kinds ? CUPTI_ERROR_INSUFFICIENT_PRIVILEGES : set_kind(kind, true);
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
    return set_kind(kind, false);
}

CUptiResult cuptiActivityFlushAll(uint32_t flag) {
    const CUpti_ActivityKind kind =
        stand_in.traces_serially ? CUPTI_ACTIVITY_KIND_KERNEL : CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
    const record records[] = {
        {.kernel = {.kind = kind, .name = "_Z20klab_blocking_kernelv", .start = 10, .end = 900, .streamId = 7}},
        {.fill = {.kind = CUPTI_ACTIVITY_KIND_MEMSET, .start = 1000, .end = 1100, .streamId = 7}},
        {.kernel = {.kind = kind,
                    .name = "_Z4workv",
                    .start = 1200,
                    .end = 1700,
                    .streamId = 7,
                    .gridX = 2,
                    .gridY = 3,
                    .gridZ = 4,
                    .blockX = 32,
                    .blockY = 8,
                    .blockZ = 1,
                    .registersPerThread = 64,
                    .staticSharedMemory = 1024,
                    .dynamicSharedMemory = 2048}},
        {.copy = {.kind = CUPTI_ACTIVITY_KIND_MEMCPY, .start = 1800, .end = 2234, .streamId = 7}},
        {.kernel = {.kind = CUPTI_ACTIVITY_KIND_OVERHEAD, .start = 1, .end = 9999}}};
    uint8_t *buffer = NULL;
    size_t bytes = 0;
    size_t most_records = 0;
    (void)flag;
    request_buffer(&buffer, &bytes, &most_records);
    memcpy(buffer, records, sizeof records);
    complete_buffer(NULL, 0, buffer, bytes, stand_in.has_run_call ? sizeof records : 0);
    stand_in.has_run_call = false;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t used, CUpti_Activity **last) {
    uint8_t *next = *last ? (uint8_t *)*last + sizeof(record) : buffer;
    *last = (CUpti_Activity *)next;
    return next < buffer + used ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *dropped) {
    (void)context, (void)stream;
    *dropped = stand_in.dropped;
    stand_in.dropped = 0;
    return CUPTI_SUCCESS;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
