/* From timings to a change with its interval, and from that to a verdict. Pure functions of numbers.
 *
 * Everything is in natural logarithms of times, so 0.01 is about 1%. The unit of evidence is a round: what one fresh
 * process measured. docs/compare.md has the method. */
#ifndef KLAB_HARNESS_CHANGE_H
#define KLAB_HARNESS_CHANGE_H

#include "base/io/text.h"
#include "harness/compare/pairs.h"

enum { KLAB_BASE, KLAB_NEW, KLAB_SIDES };

typedef struct klab_round {
    size_t number;  /* The two sides' rounds of one number took turns, if any did. */
    double time;    /* The median's logarithm, of nanoseconds. */
    double samples; /* How many; 0 if it is not known. */

    /* Only if each sample was paired with one of the other side's. */
    const double *paired; /* In their order. */
    size_t pairs;
    klab_log_mean mean; /* Of those, or of a long turn's samples if there was one. */
    bool has_long_turn;

    /* Each is 0 if it is not known. */
    double spread;                                  /* From the lower quartile to the upper. */
    double repetition_range;                        /* From the fastest repetition's median to the slowest's. */
    double over_fastest;                            /* From the fastest sample to the median. */
    bool is_marked_paired, is_throttled, is_shared; /* By the row's flags. */
} klab_round;

/* One point's timings, with at least one round a side. */
typedef struct klab_evidence {
    const klab_round *rounds[KLAB_SIDES];
    size_t counts[KLAB_SIDES];
    bool is_gpu;
    bool took_turns; /* The sides' rounds alternated, and more were added until the point was decided. */
    size_t family;   /* How many points share the chance of a false alarm. */
} klab_evidence;

/* From the weakest to the strongest. */
typedef enum klab_method { KLAB_ONE_RUN, KLAB_SEVERAL_RUNS, KLAB_PAIRED_SAMPLES } klab_method;

typedef struct klab_estimate {
    double times[KLAB_SIDES];
    double value, error;
    size_t rounds;
    double lowest; /* Of their figures, where the sides took turns. */
    double reach;  /* How far chance could move any point of the family. A claim of change has to clear this. */
    double
        margin; /* How far it could move this one. A pass needs every point, so it gains nothing from their number. */
} klab_estimate;

typedef struct klab_change {
    klab_method method;
    klab_estimate typical, mean; /* They are the same unless the samples were paired. */
    double threshold;            /* A fraction, such as 0.01. */
} klab_change;

/* A `threshold` of 0 stands for the method's default. For a very short call, the result's is larger. */
klab_change klab_change_of(const klab_evidence *point, double threshold);

double klab_default_threshold(klab_method method, bool is_gpu);

/* A paired change of fewer nanoseconds does not count: the placement of code alone can make one. */
enum { KLAB_FLOOR_NS = 150 };

/* ---- Verdicts ---- */

typedef enum klab_trend { KLAB_SAME, KLAB_FASTER, KLAB_SLOWER, KLAB_UNSURE } klab_trend;

/* A change counts if it reaches the threshold, and is beyond `reach`. A point is the same if it has not changed by the
 * threshold, and its `margin` rules out a slowdown of that much. */
klab_trend klab_trend_of(const klab_change *change);

/* The estimate behind that verdict: the mean's, if that shows a slowdown which the typical call does not. */
const klab_estimate *klab_deciding_estimate(const klab_change *change);

/* The ends of its interval. */
double klab_interval_low(const klab_change *change);
double klab_interval_high(const klab_change *change);

/* Whether a slowdown that matters is still possible. `accepted` is the fraction that does not matter, or 0. */
bool klab_leaves_room(const klab_change *change, double accepted);

bool klab_rose_in_every_round(const klab_change *change);

/* Whether more rounds could still change the verdict. */
bool klab_is_open(const klab_change *change, double accepted);

/* The fraction by which the point would have to slow down, to be kept from passing nine times in ten. */
double klab_smallest_seen(const klab_change *change);

#endif
