#include "harness/report/summary.h"

#include <string.h>

#include "base/io/columns.h"
#include "harness/report/headlines.h"
#include "harness/results/key.h"
#include "harness/results/record.h"

enum { PROBLEM, BEST, TIME, RATE, SPEED_UP, LIMIT, COLUMNS };

static void fill_cells(const klab_table *results, klab_headline problem, klab_text *cells) {
    const klab_key key = klab_key_of_row(results, problem.first);
    klab_text_add(&cells[PROBLEM], "%s %s%s", key.case_name, key.params, strcmp(key.cache, "hot") == 0 ? " (hot)" : "");
    if (problem.best == KLAB_NO_ROW) {
        klab_text_add(&cells[BEST], "(%s)", klab_grade_name(problem.worst));
        return;
    }
    const size_t row = (size_t)problem.best;
    klab_add_winner(&cells[BEST], results, row);
    klab_add_time(&cells[TIME], klab_table_number(results, row, "median_ns"));
    if (klab_table_number(results, row, "items") > 0)
        klab_add_rate(&cells[RATE], klab_table_number(results, row, "items_per_s"),
                      klab_table_text(results, row, "item"));
    klab_add_speed_up(&cells[SPEED_UP], klab_speed_up(results, problem));
    klab_add_share(&cells[LIMIT], results, row);
}

static klab_status add_problem(klab_words *grid, const klab_table *results, klab_headline problem) {
    klab_text cells[COLUMNS] = {0};
    klab_status status = klab_ok();
    fill_cells(results, problem, cells);
    for (size_t i = 0; i < COLUMNS; i++) {
        status = klab_failed(status) ? status : klab_words_add_text(grid, &cells[i]);
        klab_text_free(&cells[i]);
    }
    return status;
}

static klab_status add_backend(const klab_table *results, const klab_headlines *problems, const char *backend,
                               klab_text *text) {
    KLAB_LOCAL_WORDS(grid);
    const char *device = NULL;
    KLAB_TRY(klab_words_split(&grid, "problem,best,time,rate,speed-up,of limit", ','));
    for (size_t i = 0; i < problems->count; i++) {
        if (strcmp(klab_table_text(results, problems->at[i].first, "backend"), backend) != 0)
            continue;
        device = klab_table_text(results, problems->at[i].first, "device");
        KLAB_TRY(add_problem(&grid, results, problems->at[i]));
    }
    if (!device)
        return klab_ok();
    klab_text_add_printable(text, device);
    klab_text_add(text, " (%s)\n", backend);
    klab_columns_format(&grid, "llrlrr", text);
    klab_text_add(text, "\n");
    return klab_ok();
}

static size_t count_grade(const klab_table *results, klab_grade grade) {
    size_t count = 0;
    for (size_t row = 0; row < results->rows; row++)
        count += strcmp(klab_table_text(results, row, "status"), klab_grade_name(grade)) == 0;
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

void klab_add_tally_of(const klab_table *results, klab_text *text) {
    size_t counts[KLAB_GRADE_COUNT];
    for (klab_grade grade = 0; grade < KLAB_GRADE_COUNT; grade++)
        counts[grade] = count_grade(results, grade);
    klab_add_tally(counts, text);
}

klab_status klab_summary(const klab_table *results, klab_text *text) {
    KLAB_SCOPED(klab_headlines_free) klab_headlines problems = {0};
    KLAB_TRY(klab_headlines_gather(results, &problems));
    KLAB_TRY(add_backend(results, &problems, "cuda", text));
    KLAB_TRY(add_backend(results, &problems, "cpu", text));
    klab_add_tally_of(results, text);
    klab_text_add(text, "\n");
    return klab_text_status(text);
}

void klab_add_tally(const size_t *counts, klab_text *text) {
    size_t total = 0;
    for (klab_grade grade = 0; grade < KLAB_GRADE_COUNT; grade++)
        total += counts[grade];
    klab_text_add(text, "%zu point%s: %zu ok", total, total == 1 ? "" : "s", counts[KLAB_PASSED]);
    for (klab_grade grade = KLAB_UNCHECKED; grade < KLAB_GRADE_COUNT; grade++)
        if (counts[grade])
            klab_text_add(text, ", %zu %s", counts[grade], klab_grade_name(grade));
}
