#include "harness/report/headlines.h"

#include <math.h>
#include <string.h>

#include "harness/cases/catalog.h"
#include "harness/report/duration.h"
#include "harness/report/pairs.h"
#include "harness/results/rows.h"
#include "harness/sweep/key.h"

static double median_of(const klab_table *results, ptrdiff_t row) {
    return row == KLAB_NO_ROW ? NAN : klab_table_number(results, (size_t)row, "median_ns");
}

GPtrArray *klab_group_by_problem(const klab_table *results) {
    return KLAB_GROUP_BY(results, NULL, "case", "backend", "params", "cache");
}

static void keep_faster(const klab_table *results, size_t row, ptrdiff_t *fastest) {
    if (median_of(results, (ptrdiff_t)row) < (*fastest == KLAB_NO_ROW ? INFINITY : median_of(results, *fastest)))
        *fastest = (ptrdiff_t)row;
}

klab_headline klab_headline_of(const klab_table *results, const GArray *rows_of_problem) {
    klab_headline problem = {klab_row_at(rows_of_problem, 0), KLAB_PASSED, KLAB_NO_ROW, KLAB_NO_ROW, KLAB_NO_ROW};
    for (size_t i = 0; i < rows_of_problem->len; i++) {
        const size_t row = klab_row_at(rows_of_problem, i);
        const klab_grade grade = klab_grade_of_row(results, row);
        const char *variant = klab_table_text(results, row, "variant");
        if (grade > problem.worst && grade < KLAB_GRADE_COUNT)
            problem.worst = grade;
        keep_faster(results, row, klab_is_peer(variant) ? &problem.peer : &problem.best);
        if (klab_is_baseline(variant))
            keep_faster(results, row, &problem.baseline);
    }
    if (problem.best == KLAB_NO_ROW)
        problem.best = problem.peer;
    return problem;
}

double klab_per_second(const klab_table *results, size_t row, const char *column) {
    const double rate = 1e9 * klab_table_number(results, row, column) / median_of(results, (ptrdiff_t)row);
    return rate > 0 && isfinite(rate) ? rate : NAN;
}

/* Three digits, or all those of a whole number that has more. */
static void add_digits(GString *text, double value) {
    if (value < 0.9995)
        g_string_append_printf(text, "%#.*g", value < 0.1 ? 2 : 3, value);
    else
        g_string_append_printf(text, "%.*f", value < 9.995 ? 2 : value < 99.95 ? 1 : 0, value);
}

void klab_add_prefixed(GString *text, double value) {
    static const char *const PREFIXES[] = {"", " k", " M", " G", " T", " P"};
    if (isnan(value))
        return;
    size_t step = 0;
    for (; value >= 999.5 && step + 1 < KLAB_LENGTH(PREFIXES); step++)
        value /= 1000;
    add_digits(text, value);
    g_string_append(text, PREFIXES[step]);
}

void klab_add_rate(GString *text, double rate, const char *item) {
    klab_add_prefixed(text, rate);
    if (!isnan(rate))
        g_string_append_printf(text, " %s/s", item);
}

void klab_add_gigabytes(GString *text, double rate) {
    if (!isnan(rate))
        add_digits(text, rate / 1e9);
}

void klab_add_time(GString *text, double time) {
    klab_add_duration(text, time, 3);
    if (text->len >= 2 && text->str[text->len - 2] == ' ')
        g_string_append(text, " "); /* Seconds line up with the units of two letters. */
}

void klab_add_energy(GString *text, double joules) {
    static const char *const UNITS[] = {" uJ", " mJ", " J "};
    size_t step = 0;
    double value = 1e6 * joules;
    if (!(value > 0))
        return;
    for (; value >= 999.5 && step + 1 < KLAB_LENGTH(UNITS); step++)
        value /= 1000;
    add_digits(text, value);
    g_string_append(text, UNITS[step]);
}

void klab_add_point_name(GString *text, const klab_table *results, size_t row) {
    const klab_key key = klab_key_of_row(results, row);
    const char *chosen = klab_table_text(results, row, "chosen");
    const size_t delegate = strcspn(chosen, " =");
    const char *block = strstr(chosen, " block=");
    g_string_append(text, key.variant);
    if (delegate > 0 && chosen[delegate] != '=')
        g_string_append_printf(text, ": %.*s", (int)delegate, chosen);
    block = block ? block + strlen(" block=") : key.block;
    g_string_append_printf(text, "%s%.*s%s%s", *block ? " " : "", (int)strcspn(block, " "), block,
                           *key.knobs ? " " : "", key.knobs);
    if (klab_grade_of_row(results, row) != KLAB_PASSED)
        g_string_append_printf(text, "%s(%s)", text->len ? " " : "", klab_table_text(results, row, "status"));
}

double klab_speed_up(const klab_table *results, ptrdiff_t row, ptrdiff_t other) {
    return median_of(results, other) / median_of(results, row);
}

void klab_add_speed_up(GString *text, double speed_up) {
    if (!isfinite(speed_up))
        return;
    if (speed_up >= 0.1 && speed_up < 1)
        g_string_append_printf(text, "%.2f", speed_up);
    else
        add_digits(text, speed_up);
    g_string_append(text, "x");
}

void klab_add_share(GString *text, const klab_table *results, size_t row) {
    const double share = klab_table_number(results, row, "limit_pct");
    if (!isnan(share))
        g_string_append_printf(text, "%.*f%% %s", share < 10 ? 1 : 0, share, klab_table_text(results, row, "limit_by"));
}

static void add_flags(GString *text, const klab_table *results, ptrdiff_t row, bool of_share) {
    KLAB_LOCAL_WORDS(flags);
    if (row != KLAB_NO_ROW)
        klab_words_split(flags, klab_table_text(results, (size_t)row, "flags"), ' ');
    for (size_t i = 0; i < flags->len; i++) {
        const char *flag = klab_word(flags, i);
        const bool weakens = strcmp(flag, "self-checked") != 0 && strcmp(flag, "paired") != 0;
        if (weakens && (strcmp(flag, "over-limit") == 0) == of_share)
            klab_add_word(text, flag);
    }
}

void klab_add_time_flags(GString *text, const klab_table *results, ptrdiff_t row) {
    add_flags(text, results, row, false);
}

void klab_add_share_flags(GString *text, const klab_table *results, ptrdiff_t row) {
    add_flags(text, results, row, true);
}
