#include "harness/report/summary.h"

#include "harness/report/missing_ceilings.h"
#include "harness/report/terminal.h"
#include "harness/results/rows.h"
#include "harness/sweep/key.h"

static size_t count_grade(const klab_table *results, klab_grade grade) {
    size_t count = 0;
    for (size_t row = 0; row < results->rows; row++)
        count += klab_grade_of_row(results, row) == grade;
    return count;
}

size_t klab_count_failures(const klab_table *results) {
    return count_grade(results, KLAB_WRONG) + count_grade(results, KLAB_CRASHED);
}

bool klab_has_timed_row(const klab_table *results) {
    bool has_case = false;
    bool has_timed_ceiling = false;
    for (size_t row = 0; row < results->rows; row++) {
        const bool is_ceiling = klab_is_ceiling(klab_table_text(results, row, "case"));
        const bool is_timed = klab_has_time(klab_grade_of_row(results, row));
        if (is_timed && !is_ceiling)
            return true;
        has_case |= !is_ceiling;
        has_timed_ceiling |= is_timed;
    }
    return has_timed_ceiling && !has_case;
}

void klab_add_tally_of(const klab_table *results, GString *text) {
    size_t counts[KLAB_GRADE_COUNT];
    for (klab_grade grade = 0; grade < KLAB_GRADE_COUNT; grade++)
        counts[grade] = count_grade(results, grade);
    klab_add_tally(counts, text);
}

void klab_summary(const klab_table *results, GString *text) {
    KLAB_LOCAL_WORDS(missing);
    klab_terminal_tables(results, text);
    klab_list_missing_ceilings(results, missing);
    for (size_t i = 0; i < missing->len; i++)
        g_string_append_printf(text, "%s\n", klab_word(missing, i));
    klab_add_tally_of(results, text);
    g_string_append(text, "\n");
}

void klab_add_tally(const size_t *counts, GString *text) {
    size_t total = 0;
    for (klab_grade grade = 0; grade < KLAB_GRADE_COUNT; grade++)
        total += counts[grade];
    g_string_append_printf(text, "%zu point%s: %zu ok", total, total == 1 ? "" : "s", counts[KLAB_PASSED]);
    for (klab_grade grade = KLAB_UNCHECKED; grade < KLAB_GRADE_COUNT; grade++)
        if (counts[grade])
            g_string_append_printf(text, ", %zu %s", counts[grade], klab_grade_name(grade));
}
