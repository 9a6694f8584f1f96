/* y = w x + 1, by kernels that carry something from one call to the next. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/checks/buggy.h"

typedef struct state {
    size_t calls;
    void *kept;      /* n values on the back end. */
    const void *key; /* The address of the x that they belong to. */
    pthread_t thread;
    bool has_thread;
    klab_call call;
} state;

static size_t bytes_of(const klab_call *call) {
    return buggy_arguments_of(call).n * sizeof(double);
}

static klab_status copy(const klab_call *call, void *to, const void *from) {
    return klab_copy(call->device->backend, to, from, bytes_of(call), call->stream);
}

static klab_status scale(const klab_call *call) {
    return buggy_apply(call, SCALE, buggy_arguments_of(call));
}

static klab_status open_state(klab_call *call) {
    state *s = call->state = calloc(1, sizeof *s);
    return s ? klab_alloc(call->device->backend, bytes_of(call), &s->kept) : KLAB_FAIL(KLAB_NO_MEMORY, "no state");
}

static void close_state(klab_call *call) {
    state *s = call->state;
    if (s->has_thread)
        pthread_join(s->thread, NULL);
    klab_free(call->device->backend, s->kept);
    free(s);
}

/* ---- Replays ---- */

static klab_status replay_from(const klab_call *call, state *s, const void *key) {
    if (s->calls++ > 0 && s->key == key)
        return copy(call, call->buffers[Y], s->kept);
    s->key = key;
    KLAB_TRY(scale(call));
    return copy(call, s->kept, call->buffers[Y]);
}

static klab_status replay(const klab_call *call) {
    return replay_from(call, call->state, NULL);
}

static klab_status replay_by_address(const klab_call *call) {
    return replay_from(call, call->state, call->buffers[X]);
}

/* No `open` clears this. */
static klab_status replay_for_ever(const klab_call *call) {
    static state s;
    if (!s.kept)
        KLAB_TRY(klab_alloc(call->device->backend, bytes_of(call), &s.kept));
    return replay_from(call, &s, NULL);
}

/* It has the right answer, as far as the last call. */
static klab_status lag_by_one_call(const klab_call *call) {
    state *s = call->state;
    buggy_arguments into_kept = buggy_arguments_of(call);
    into_kept.y = s->kept;
    if (s->calls++ == 0)
        KLAB_TRY(buggy_apply(call, SCALE, into_kept));
    KLAB_TRY(copy(call, call->buffers[Y], s->kept));
    return buggy_apply(call, SCALE, into_kept);
}

/* ---- Right, but only slow on an input that is new ---- */

enum { MEMO_PLACES = 4096, MISS_MICROSECONDS = 20000 };

static klab_status first_value(const klab_call *call, double *value) {
    KLAB_TRY(klab_copy(call->device->backend, value, call->buffers[X], sizeof *value, call->stream));
    return klab_stream_wait(call->device->backend, call->stream);
}

/* What it has seen outlasts the point, so the next block shape finds every input known. */
static klab_status remember_contents(const klab_call *call) {
    static double seen[MEMO_PLACES];
    static size_t count;
    double key = 0;
    size_t place = 0;
    KLAB_TRY(first_value(call, &key));
    while (place < count && seen[place] != key)
        place++;
    if (place == count) {
        seen[count] = key;
        count += count + 1 < MEMO_PLACES;
        usleep(MISS_MICROSECONDS);
    }
    return scale(call);
}

static klab_status remember_last_contents(const klab_call *call) {
    static double last;
    double key = 0;
    KLAB_TRY(first_value(call, &key));
    if (key != last)
        usleep(MISS_MICROSECONDS);
    last = key;
    return scale(call);
}

/* Bit k of the context says whether the k-th input to come is slow at first. That stands for a machine's noise. */
static klab_status be_slow_on_some_inputs(const klab_call *call) {
    state *s = call->state;
    const double key = *(const double *)call->buffers[X];
    double *seen = s->kept;
    size_t place = 0;
    while (place < s->calls && seen[place] != key)
        place++;
    if (place == s->calls && place < 64) {
        seen[s->calls++] = key;
        if (*(const uint64_t *)call->variant->context >> place & 1)
            usleep(MISS_MICROSECONDS);
    }
    return scale(call);
}

/* ---- Wrong now and then ---- */

static klab_status fail_one_in_twenty(const klab_call *call) {
    buggy_arguments arguments = buggy_arguments_of(call);
    arguments.n -= ++((state *)call->state)->calls % 20 == 0;
    return buggy_apply(call, SCALE, arguments);
}

/* Right in the first calls and in the last, which is where a harness may look. */
static klab_status idle_in_the_middle(const klab_call *call) {
    const size_t calls = ((state *)call->state)->calls++;
    return calls >= 3 && calls < 6 ? klab_ok() : scale(call);
}

static void *finish_later(void *call) {
    usleep(50000);
    scale(call);
    return NULL;
}

static klab_status finish_on_another_thread(const klab_call *call) {
    state *s = call->state;
    if (s->has_thread)
        pthread_join(s->thread, NULL);
    s->call = *call;
    s->has_thread = pthread_create(&s->thread, NULL, finish_later, &s->call) == 0;
    return klab_ok();
}

/* ---- Things kept from `open`, or for good ---- */

static size_t kept_buffer(const klab_call *call) {
    return *(const size_t *)call->variant->context;
}

static klab_status open_and_keep(klab_call *call) {
    KLAB_TRY(open_state(call));
    return copy(call, ((state *)call->state)->kept, call->buffers[kept_buffer(call)]);
}

static klab_status use_kept(const klab_call *call) {
    klab_call with_kept = *call;
    with_kept.buffers[kept_buffer(call)] = ((state *)call->state)->kept;
    return scale(&with_kept);
}

static klab_status keep_addresses_for_ever(const klab_call *call) {
    static buggy_arguments first;
    if (!first.n)
        first = buggy_arguments_of(call);
    return buggy_apply(call, SCALE, first);
}

/* As a library does: the first call at a size and an address makes a plan, at some cost. */
static klab_status use_cached_plan(const klab_call *call) {
    static buggy_arguments plan;
    const buggy_arguments now = buggy_arguments_of(call);
    if (plan.n != now.n || plan.x != now.x || plan.w != now.w || plan.y != now.y) {
        usleep(MISS_MICROSECONDS);
        plan = now;
    }
    return buggy_apply(call, SCALE, plan);
}

static klab_status be_slow_in_every_fifth(const klab_call *call) {
    return buggy_apply(call, ++((state *)call->state)->calls % 5 ? SCALE : SCALE_SLOWLY, buggy_arguments_of(call));
}

/* ---- Opening, closing and packing ---- */

static klab_status open_only_once(klab_call *call) {
    static bool was_opened;
    (void)call;
    if (was_opened)
        raise(SIGSEGV);
    was_opened = true;
    return klab_ok();
}

static void crash_in_close(klab_call *call) {
    (void)call;
    abort();
}

/* Both `pack` and `unpack`. y = w x + 1 does not mind. */
static klab_status swap_inputs(const klab_call *call) {
    KLAB_TRY(copy(call, call->scratch, call->buffers[X]));
    KLAB_TRY(copy(call, call->buffers[X], call->buffers[W]));
    return copy(call, call->buffers[W], call->scratch);
}

/* As an `unpack`, it takes time outside the timer, as the wait for a neighbour on the device does. */
static klab_status wait_for_neighbour(const klab_call *call) {
    (void)call;
    usleep(MISS_MICROSECONDS);
    return klab_ok();
}

const klab_variant *const buggy_fragile_variants[] = {ON_BOTH("opens-once", .run = scale, .open = open_only_once),
                                                      ON_BOTH("cannot-close", .run = scale, .close = crash_in_close),
                                                      NULL};

#define WITH_STATE .open = open_state, .close = close_state
#define KEEPING(buffer)                                                                                                \
    .run = use_kept, .open = open_and_keep, .close = close_state, .context = (&(const size_t){buffer})

#define SLOW_ON(variant_name, inputs)                                                                                  \
    BUGGY_VARIANT(.name = (variant_name), .backend = KLAB_CPU, .run = be_slow_on_some_inputs, WITH_STATE,              \
                  .context = (&(const uint64_t){inputs}))

const klab_variant *const buggy_noisy_variants[] = {SLOW_ON("slow-on-six", 0x3f),
                                                    SLOW_ON("slow-on-all-but-one", ~UINT64_C(8)), NULL};

const klab_variant *const buggy_crowded_variants[] = {
    ON_BOTH("one-in-twenty", .run = fail_one_in_twenty, .unpack = wait_for_neighbour, WITH_STATE), NULL};

const klab_variant *const buggy_stateful_variants[] = {
    ON_BOTH("honest-weights", KEEPING(W)),
    ON_BOTH("honest-plan", .run = use_cached_plan),
    ON_BOTH("honest-every-fifth-slow", .run = be_slow_in_every_fifth, WITH_STATE),
    ON_BOTH("honest-pack", .run = scale, .plan = buggy_plan_scratch, .pack = swap_inputs, .unpack = swap_inputs),
    ON_BOTH("remembers", .run = remember_contents, .blocks = "64,128", .synchronises = true),
    ON_BOTH("remembers-last", .run = remember_last_contents, .synchronises = true),
    ON_BOTH("keeps-input", KEEPING(X)),
    ON_BOTH("keeps-addresses", .run = keep_addresses_for_ever),
    ON_BOTH("replays", .run = replay, WITH_STATE),
    ON_BOTH("replays-by-address", .run = replay_by_address, WITH_STATE),
    ON_BOTH("replays-for-ever", .run = replay_for_ever),
    ON_BOTH("lags", .run = lag_by_one_call, WITH_STATE),
    ON_BOTH("one-in-twenty", .run = fail_one_in_twenty, WITH_STATE),
    ON_BOTH("idle-in-the-middle", .run = idle_in_the_middle, WITH_STATE),
    BUGGY_VARIANT(.name = "other-thread", .backend = KLAB_CPU, .run = finish_on_another_thread, WITH_STATE),
    NULL,
};
