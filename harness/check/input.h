/* Making one of a trial's inputs on the host, and putting it and its answer where the back end can read them. */
#ifndef KLAB_HARNESS_INPUT_H
#define KLAB_HARNESS_INPUT_H

#include "harness/check/trial.h"

/* Replaces what `input` held. Its answer is the reference function's, unless a variant answers for the trial. */
klab_status klab_input_make(klab_trial *trial, klab_input *input, uint64_t number);

/* Takes what is in the output buffers now as the input's answer. */
klab_status klab_input_adopt_outputs(klab_trial *trial, klab_input *input);

/* A call on host buffers, for the case's own functions. It has the inputs that are there now. */
klab_call klab_host_call(const klab_trial *trial);

#endif
