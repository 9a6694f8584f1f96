/* Student's distribution. */
#ifndef KLAB_HARNESS_STUDENT_H
#define KLAB_HARNESS_STUDENT_H

#include <stddef.h>

/* The value that t exceeds with probability `tail`. */
double klab_student_quantile(size_t freedom, double tail);

#endif
