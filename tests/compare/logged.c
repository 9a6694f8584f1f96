/* A module that copies its input, on either back end, and notes what happens to it in the file `log`. The tests put
 * lines of their own before it, which define SIDE and may define the rest. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include <klab/klab.h>

#ifndef SIDE
#define SIDE "a"
#endif
#ifndef SIZES
#define SIZES "8"
#endif
#ifndef ON_OPEN
#define ON_OPEN
#endif
#ifndef ON_CLOSE
#define ON_CLOSE
#endif
#ifndef ON_CALL /* It may change `bytes`, and read `calls`. */
#define ON_CALL
#endif

static void note(const char *what, const void *address) {
    FILE *log = fopen("log", "ae");
    fprintf(log, "%d %s %s %p\n", getpid(), what, SIDE, address);
    fclose(log);
}

__attribute__((constructor)) static void note_loading(void) {
    note("load", NULL);
}

static klab_status copy(const klab_call *call, size_t bytes) {
    return klab_copy(call->device->backend, call->buffers[1], call->buffers[0], bytes, call->stream);
}

static klab_status reference(const klab_call *call) {
    return copy(call, *(const size_t *)call->problem);
}

static klab_status run(const klab_call *call) {
    static size_t calls;
    size_t bytes = *(const size_t *)call->problem;
    calls++;
    note("call", call->buffers[1]);
    ON_CALL;
    return copy(call, bytes);
}

static klab_status open_variant(klab_call *call) {
    (void)call;
    ON_OPEN;
    return klab_ok();
}

static void close_variant(klab_call *call) {
    (void)call;
    ON_CLOSE;
}

static klab_status describe(const void *problem, klab_work *work) {
    klab_declare(work, "x", KLAB_IN, KLAB_BYTES, *(const size_t *)problem);
    klab_declare(work, "y", KLAB_OUT, KLAB_BYTES, *(const size_t *)problem);
    return klab_ok();
}

static const klab_axis axes[] = {{.name = "n", .width = sizeof(size_t), .values = SIZES}, {0}};
static const klab_variant on_gpu = {.name = "copy", .run = run, .open = open_variant, .close = close_variant};
static const klab_variant on_cpu = {
    .name = "copy", .backend = KLAB_CPU, .run = run, .open = open_variant, .close = close_variant};
static const klab_variant *const variants[] = {&on_gpu, &on_cpu, NULL};
static const klab_case logged = {.name = "logged",
                                 .problem_size = sizeof(size_t),
                                 .axes = axes,
                                 .describe = describe,
                                 .reference = reference,
                                 .variants = variants};

KLAB_MODULE(&logged);
