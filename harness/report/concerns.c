#include "harness/report/concerns.h"

#include <math.h>

#include "base/device/numbers.h"
#include "harness/report/missing_ceilings.h"
#include "harness/report/pairs.h"
#include "harness/report/summary.h"
#include "harness/results/rows.h"

static const double FAR = 2, BEYOND_NOISE = 1.05;

/* Each takes a problem that has a time, and gives how grave its concern is: 0 for none. */
typedef double concern_test(const klab_table *results, klab_headline problem);

static double of_best(const klab_table *results, klab_headline problem, const char *column) {
    return klab_table_number(results, (size_t)problem.best, column);
}

static double if_over(double value, double threshold) {
    return value > threshold ? value : 0;
}

static double is_unchecked(const klab_table *results, klab_headline problem) {
    return klab_grade_of_row(results, (size_t)problem.best) == KLAB_UNCHECKED ? 1 : 0;
}

static double is_far_from_limit(const klab_table *results, klab_headline problem) {
    return if_over(100 / of_best(results, problem, "limit_pct"), FAR);
}

static double is_behind_peer(const klab_table *results, klab_headline problem) {
    return if_over(klab_speed_up(results, problem.peer, problem.best), BEYOND_NOISE);
}

static double is_over_limit(const klab_table *results, klab_headline problem) {
    return if_over(of_best(results, problem, "limit_pct") / 100, BEYOND_NOISE);
}

static const struct {
    const char *title;
    concern_test *test;
} KINDS[] = {
    {"unchecked", is_unchecked},
    {"slower than a peer", is_behind_peer},
    {"far from the limit", is_far_from_limit},
    {"over the limit", is_over_limit},
};

static bool is_timed_case(const klab_table *results, size_t row) {
    return !klab_is_ceiling(klab_table_text(results, row, "case")) &&
           klab_table_number(results, row, "median_ns") > 0 && isfinite(klab_table_number(results, row, "median_ns"));
}

static klab_concern assess(const klab_table *results, const GPtrArray *problems, concern_test *test) {
    klab_concern concern = {.problems = problems->len};
    for (size_t i = 0; i < problems->len; i++) {
        const klab_headline problem = klab_headline_of(results, problems->pdata[i]);
        const double gravity = test(results, problem);
        concern.count += gravity > 0;
        if (gravity > concern.gravity) {
            concern.gravity = gravity;
            concern.worst = problem;
        }
    }
    return concern;
}

static int gravest_first(const void *a, const void *b) {
    const double one = ((const klab_concern *)a)->gravity, other = ((const klab_concern *)b)->gravity;
    return (one < other) - (one > other);
}

GArray *klab_find_concerns(const klab_table *results) {
    GArray *all = g_array_new(false, false, sizeof(klab_concern));
    g_autoptr(GArray) timed = klab_rows_where(results, NULL, is_timed_case);
    g_autoptr(GPtrArray) cases = KLAB_GROUP_BY(results, timed, "case", "backend", "cache");
    for (size_t kind = 0; kind < KLAB_LENGTH(KINDS); kind++) {
        g_autoptr(GArray) found = g_array_new(false, false, sizeof(klab_concern));
        for (size_t i = 0; i < cases->len; i++) {
            g_autoptr(GPtrArray) problems = KLAB_GROUP_BY(results, cases->pdata[i], "params");
            klab_concern concern = assess(results, problems, KINDS[kind].test);
            concern.title = KINDS[kind].title;
            if (concern.count)
                g_array_append_val(found, concern);
        }
        g_array_sort(found, gravest_first);
        g_array_append_vals(all, found->data, found->len);
    }
    return all;
}

/* ---- The verdict ---- */

static double lacks_limit(const klab_table *results, klab_headline problem) {
    return isnan(of_best(results, problem, "limit_pct")) ? 1 : 0;
}

static void add_distances(const klab_table *results, const GArray *timed, GString *text) {
    g_autoptr(GPtrArray) problems = KLAB_GROUP_BY(results, timed, "case", "backend", "cache", "params");
    const size_t far = assess(results, problems, is_far_from_limit).count;
    const size_t unlimited = assess(results, problems, lacks_limit).count;
    if (unlimited == problems->len) {
        g_string_append(text, " No problem has a limit to be held against.");
        return;
    }
    g_string_append_printf(text, " Under half of the limit: %zu of %u problem%s.", far, problems->len,
                           problems->len == 1 ? "" : "s");
    if (unlimited)
        g_string_append_printf(text, " Without a limit: %zu.", unlimited);
}

static void add_flag_counts(const klab_table *results, const GArray *timed, GString *text) {
    g_autoptr(klab_name_map) counts = klab_name_map_new(NULL);
    for (size_t i = 0; i < timed->len; i++) {
        KLAB_LOCAL_TEXT(cell);
        KLAB_LOCAL_WORDS(flags);
        klab_add_time_flags(cell, results, (ptrdiff_t)klab_row_at(timed, i));
        if (cell->len)
            klab_words_split(flags, cell->str, ' ');
        for (size_t j = 0; j < flags->len; j++)
            klab_name_map_put(counts, klab_word(flags, j),
                              GSIZE_TO_POINTER(GPOINTER_TO_SIZE(klab_name_map_get(counts, klab_word(flags, j))) + 1));
    }
    for (size_t i = 0; i < counts->names->len; i++)
        g_string_append_printf(text, "%s%zu %s",
                               i ? ", " : " Flagged times: ", GPOINTER_TO_SIZE(klab_name_map_at(counts, i)),
                               klab_word(counts->names, i));
    g_string_append(text, counts->names->len ? "." : "");
}

void klab_add_verdict(const klab_table *results, GString *text) {
    const size_t failures = klab_count_failures(results);
    if (failures)
        g_string_append_printf(text, "%zu point%s failed.", failures, failures == 1 ? "" : "s");
    else
        g_string_append(text, "No point failed.");
    g_autoptr(GArray) timed = klab_rows_where(results, NULL, is_timed_case);
    if (timed->len == 0)
        return;
    add_distances(results, timed, text);
    KLAB_LOCAL_WORDS(missing);
    klab_list_missing_ceilings(results, missing);
    for (size_t i = 0; i < missing->len; i++)
        g_string_append_printf(text, " %s", klab_word(missing, i));
    add_flag_counts(results, timed, text);
}
