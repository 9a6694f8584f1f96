/* A case with compiled knobs. Its variant sleeps the least at STEP=4 and EXTRA=0, by so much that no noise hides it.
 * With STEP=3 it does not compile, with 5 it is wrong, with 6 its plan refuses, and 7 breaks its constraint. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <klab/klab.h>

#ifndef STEP
#define STEP 1
#endif
#ifndef EXTRA
#define EXTRA STEP
#endif
#ifndef WRONG_STEP
#define WRONG_STEP 5
#endif
#ifndef PADDING
#define PADDING 0
#endif

#if STEP == 3
#error three is no step
#endif

enum { SLACK_AT, STEP_AT, EXTRA_AT }; /* In a call's knobs. */

typedef struct problem {
    size_t n;
    int step; /* Of the build that settled it. */
} problem;

static klab_status settle(void *data) {
    ((problem *)data)->step = STEP;
    return klab_ok();
}

static klab_status describe(const void *data, klab_work *work) {
    klab_declare(work, "x", KLAB_IN, KLAB_I32, ((const problem *)data)->n + PADDING);
    klab_declare(work, "y", KLAB_OUT, KLAB_I32, ((const problem *)data)->n);
    return klab_ok();
}

static klab_status copy(const klab_call *call, int flip) {
    for (size_t i = 0; i < ((const problem *)call->problem)->n; i++)
        ((int *)call->buffers[1])[i] = ((const int *)call->buffers[0])[i] ^ flip;
    return klab_ok();
}

/* For each answer, it leaves a line with the build and the input in the file `answers`. */
static klab_status reference(const klab_call *call) {
    FILE *log = fopen("answers", "ae");
    if (!log)
        return KLAB_FAIL(KLAB_IO_ERROR, "cannot write the log");
    fprintf(log, "STEP=%d", STEP);
    for (size_t i = 0; i < ((const problem *)call->problem)->n; i++)
        fprintf(log, " %d", ((const int *)call->buffers[0])[i]);
    fputc('\n', log);
    fclose(log);
    return copy(call, 0);
}

static klab_status run(const klab_call *call) {
    if (call->knobs[STEP_AT] != STEP || call->knobs[EXTRA_AT] != EXTRA ||
        ((const problem *)call->problem)->step != STEP)
        return KLAB_FAIL(KLAB_FAULT, "two builds are mixed up");
    usleep(5000 * (abs(STEP - 4) + EXTRA));
    return copy(call, STEP == WRONG_STEP);
}

static klab_status plan(const klab_call *call, klab_plan *planned) {
    (void)call, (void)planned;
    return STEP == 6 ? KLAB_FAIL(KLAB_REFUSED, "six cannot be planned") : klab_ok();
}

static klab_status constraint(const klab_call *call) {
    return call->knobs[STEP_AT] == 7 ? KLAB_FAIL(KLAB_REFUSED, "seven is too many") : klab_ok();
}

static const klab_variant steps = {.name = "steps",
                                   .backend = KLAB_CPU,
                                   .run = run,
                                   .knobs = {{"slack", 1, 1, 2, "does nothing"}},
                                   .plan = plan,
                                   .tuning = "slack=1",
                                   .compiled_knobs = {KLAB_MACRO_KNOB(STEP, "2..4,6,7"), KLAB_MACRO_KNOB(EXTRA, "0,1")},
                                   .constraint = constraint};

static const klab_case copying = {.name = "copy",
                                  .problem_size = sizeof(problem),
                                  .axes = KLAB_AXES(KLAB_INT_AXIS(problem, n, .values = "64")),
                                  .describe = describe,
                                  .reference = reference,
                                  .variants = KLAB_VARIANTS(&steps),
                                  .settle = settle};

#ifdef WITH_MAIN
int main(int argc, char **argv) {
    return klab_main(argc, argv, KLAB_CASES(&copying));
}
#else
KLAB_MODULE(&copying);
#endif
