#include "harness/check/phase.h"

#include <stdarg.h>
#include <stdio.h>

static klab_phase own;
static klab_phase *phase = &own;

void klab_phase_share(klab_phase *shared) {
    phase = shared;
}

klab_phase *klab_phase_now(void) {
    return phase;
}

void klab_phase_enter(klab_phase_kind kind, const char *format, ...) {
    va_list values;
    va_start(values, format);
    vsnprintf(phase->name, sizeof phase->name, format, values);
    va_end(values);
    phase->kind = kind;
    phase->steps++;
}

void klab_phase_step(uint64_t input) {
    phase->inputs = input + 1;
    phase->steps++;
}
