/* neighbour cuda|cpu SECONDS: loads the device in bursts of random length, about half of the time, and ends. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/io/clock.h"
#include "base/io/values.h"
#include "config.h"
#include "tests/study/kernels.h"

/* Seconds. Short bursts hit a few samples, and long ones all of a process. */
static const double BURSTS[] = {0.01, 0.03, 0.1, 0.3, 1};

static bool load_cpu(void) {
    float sum = 0;
#pragma omp parallel reduction(+ : sum)
    sum += study_relax((float)klab_now(), 500000);
    return sum > 0;
}

#if !KLAB_HAVE_CUDA
bool study_load_gpu(void) {
    return false;
}
#endif

int main(int argc, char **argv) {
    double seconds = 0;
    if (argc != 3 || (strcmp(argv[1], "cuda") != 0 && strcmp(argv[1], "cpu") != 0) ||
        klab_failed(klab_parse_real(argv[2], &seconds))) {
        fputs("Usage: neighbour cuda|cpu SECONDS\n", stderr);
        return 2;
    }
    bool (*load)(void) = strcmp(argv[1], "cuda") == 0 ? study_load_gpu : load_cpu;
    const double end = klab_now() + seconds;
    for (uint64_t phase = 0; klab_now() < end; phase++) {
        const double length = BURSTS[klab_random((uint64_t)getpid(), phase) % KLAB_LENGTH(BURSTS)];
        for (const double until = klab_now() + length; klab_now() < until;) {
            if (phase % 2) {
                usleep(1000);
            } else if (!load()) {
                fprintf(stderr, "neighbour: cannot use the %s back end\n", argv[1]);
                return 2;
            }
        }
    }
    return 0;
}
