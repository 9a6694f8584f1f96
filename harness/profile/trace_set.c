#include "harness/profile/trace_set.h"

#include "harness/check/sample.h"
#include "harness/worker/setup.h"

enum { MAX_COPIES = 15 };

static const double COPIES_SHARE = 0.25;

static void free_copy(void *instance) {
    klab_instance_close(instance);
    g_free(instance);
}

static void close_fixture(void *fixture) {
    klab_fixture_close(fixture);
}

static void free_point(void *address) {
    klab_traced_point *traced = address;
    g_ptr_array_unref(traced->copies);
    g_rc_box_release_full(traced->fixture, close_fixture);
    g_free(traced);
}

klab_trace_set klab_trace_set_start(const klab_catalog *catalog, klab_platform *platform) {
    return (klab_trace_set){catalog, platform, g_ptr_array_new_with_free_func(free_point)};
}

void klab_trace_set_close(klab_trace_set *set) {
    g_clear_pointer(&set->points, g_ptr_array_unref);
}

static bool needs_restore(const klab_instance *instance) {
    const klab_layout *layout = &instance->fixture->layout;
    for (size_t i = 0; i < layout->count; i++)
        if (layout->buffers[i].role == KLAB_INOUT)
            return true;
    return instance->call.variant->pack;
}

/* The first sample loads the modules, which a blocked stream would hold up. The second finds out whether the variant
 * lets its stream be blocked. */
static klab_status open_and_warm(klab_instance *instance, const klab_traced_point *traced, bool has_own_outputs) {
    klab_job_point *point = traced->point;
    KLAB_TRY(klab_open_variant(instance, traced->fixture, &point->request,
                               (klab_instance_settings){.has_own_outputs = has_own_outputs}));
    instance->blocks_stream = point->blocks_stream;
    for (int sample = 0; sample < 2; sample++)
        KLAB_TRY(klab_sample_take(instance, traced->fixture->inputs, KLAB_CACHE_AS_LOADED));
    point->blocks_stream = instance->blocks_stream;
    return klab_ok();
}

static klab_status add_copy(klab_traced_point *traced, bool has_own_outputs) {
    klab_instance *instance = g_new0(klab_instance, 1);
    const klab_status status = open_and_warm(instance, traced, has_own_outputs);
    if (klab_failed(status))
        free_copy(instance);
    else
        g_ptr_array_add(traced->copies, instance);
    return status;
}

/* The first point of a problem works in the fixture's buffers. */
static klab_status open_point(const klab_trace_set *set, klab_traced_point *traced) {
    const klab_request *request = &traced->point->request;
    const klab_traced_point *last = set->points->len ? set->points->pdata[set->points->len - 1] : NULL;
    const bool shares_fixture = last && klab_same_problem(&last->point->request, request);
    traced->fixture = shares_fixture ? g_rc_box_acquire(last->fixture) : g_rc_box_new0(klab_fixture);
    if (!shares_fixture)
        KLAB_TRY(klab_build_problem(traced->fixture, set->platform, set->catalog, request,
                                    (klab_fixture_settings){.most_inputs = 1}));
    KLAB_TRY(add_copy(traced, shares_fixture));
    traced->needs_restore = needs_restore(traced->copies->pdata[0]);
    return klab_ok();
}

klab_status klab_trace_set_add(klab_trace_set *set, klab_job_point *point) {
    klab_traced_point *traced = g_new(klab_traced_point, 1);
    *traced = (klab_traced_point){.point = point, .copies = g_ptr_array_new_with_free_func(free_copy)};
    const klab_status status = open_point(set, traced);
    if (klab_failed(status))
        free_point(traced);
    else
        g_ptr_array_add(set->points, traced);
    return status;
}

static double copy_bytes(const klab_instance *instance) {
    double bytes = 0;
    for (size_t i = 0; i < instance->slot_count; i++)
        bytes += klab_instance_buffer(instance, i)->role == KLAB_IN ? 0 : (double)instance->slots[i]->bytes;
    return bytes;
}

static klab_status add_copies(klab_trace_set *set) {
    double room = COPIES_SHARE * (double)set->platform->device.memory_bytes;
    for (size_t round = 1; round < MAX_COPIES; round++) {
        for (size_t i = 0; i < set->points->len; i++) {
            klab_traced_point *traced = set->points->pdata[i];
            klab_job_point *point = traced->point;
            const double bytes = copy_bytes(traced->copies->pdata[0]);
            if (!traced->needs_restore || traced->copies->len >= point->calls || bytes > room ||
                klab_failed(point->status))
                continue;
            const klab_status status = add_copy(traced, true);
            if (status.code == KLAB_MISMATCH)
                point->status = status;
            else if (klab_failed(status))
                return status.code == KLAB_NO_MEMORY ? klab_ok() : status;
            room -= bytes;
        }
    }
    return klab_ok();
}

/* The copies of one problem share their inputs, and those inputs' guard bands. So all get the same poison, and the
 * inputs are written again, in case a wrong point has changed them. */
klab_status klab_trace_set_prepare(klab_trace_set *set) {
    KLAB_TRY(add_copies(set));
    for (size_t i = 0; i < set->points->len; i++) {
        const klab_traced_point *traced = set->points->pdata[i];
        const klab_contents contents = klab_contents_of(traced->fixture->inputs, KLAB_POISON_NAN);
        for (size_t copy = 0; copy < traced->copies->len; copy++)
            KLAB_TRY(klab_sample_prepare(traced->copies->pdata[copy], &contents,
                                         copy == 0 ? KLAB_NONE_IN_PLACE : KLAB_INPUTS_IN_PLACE));
    }
    return klab_ok();
}
