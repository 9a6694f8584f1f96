#include "harness/compare/student.h"

#include <math.h>
#include <stdbool.h>

/* P(|t| < sqrt(freedom) tan(angle)), which for whole degrees of freedom is a finite series in the cosine. */
static double student_inside(size_t freedom, double angle) {
    const double cosine = cos(angle);
    const bool is_odd = freedom % 2;
    double term = is_odd ? cosine : 1;
    double sum = 0;
    for (size_t power = is_odd; power + 2 <= freedom; power += 2) {
        sum += term;
        term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
    }
    return is_odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double klab_student_quantile(size_t freedom, double tail) {
    double low = 0;
    double high = M_PI_2;
    for (int step = 0; step < 40; step++) {
        const double middle = (low + high) / 2;
        *(student_inside(freedom, middle) < 1 - 2 * tail ? &low : &high) = middle;
    }
    return sqrt((double)freedom) * tan(high);
}
