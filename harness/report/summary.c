#include "harness/report/summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/io/columns.h"
#include "harness/results/json.h"
#include "harness/results/key.h"
#include "harness/results/record.h"

enum { NO_ROW = -1 };

typedef struct problem_rows {
    size_t first;
    klab_grade worst;
    ptrdiff_t best, baseline;
} problem_rows;

typedef struct problem_list {
    problem_rows *at;
    size_t count, capacity;
} problem_list;

static void problem_list_free(problem_list *list) {
    free(list->at);
}

static double median_of(const klab_table *results, ptrdiff_t row) {
    return row == NO_ROW ? INFINITY : klab_table_number(results, (size_t)row, "median_ns");
}

/* In the order of their first rows. */
static klab_status gather(const klab_table *results, problem_list *problems) {
    KLAB_LOCAL_JSON(places, json_object());
    for (size_t row = 0; row < results->rows; row++) {
        const klab_key key = klab_key_of_row(results, row);
        KLAB_LOCAL_TEXT(name);
        klab_key_name((klab_key){key.case_name, "", key.backend, key.params, "", "", key.cache}, &name);
        const json_t *known = json_object_get(places, klab_text_get(&name));
        const size_t place = known ? (size_t)json_integer_value(known) : problems->count;
        if (place >= problems->count) {
            KLAB_TRY(klab_json_put(places, klab_text_get(&name), json_integer((json_int_t)place)));
            KLAB_TRY(klab_array_grow(&problems->at, &problems->capacity, place, sizeof *problems->at));
            problems->at[problems->count++] = (problem_rows){row, KLAB_PASSED, NO_ROW, NO_ROW};
        }
        problem_rows *problem = &problems->at[place];
        for (klab_grade grade = problem->worst; grade < KLAB_GRADE_COUNT; grade++)
            if (strcmp(klab_table_text(results, row, "status"), klab_grade_name(grade)) == 0)
                problem->worst = grade;
        const double median = median_of(results, (ptrdiff_t)row);
        if (median < median_of(results, problem->best))
            problem->best = (ptrdiff_t)row;
        if (klab_is_baseline(key.variant) && median < median_of(results, problem->baseline))
            problem->baseline = (ptrdiff_t)row;
    }
    return klab_ok();
}

static void add_rate(klab_text *text, double rate, const char *item) {
    static const char *const PREFIXES[] = {"", "k ", "M ", "G ", "T ", "P "};
    size_t step = 0;
    for (; rate >= 1000 && step + 1 < KLAB_LENGTH(PREFIXES); step++)
        rate /= 1000;
    klab_text_add(text, "%.*f %s%s/s", rate < 10 ? 2 : 1, rate, PREFIXES[step], item);
}

static void add_time(klab_text *text, double time) {
    static const char *const UNITS[] = {"ns", "us", "ms", "s "};
    size_t step = 0;
    for (; time >= 1000 && step + 1 < KLAB_LENGTH(UNITS); step++)
        time /= 1000;
    klab_text_add(text, "%.*f %s", time < 10 ? 2 : time < 100 ? 1 : 0, time, UNITS[step]);
}

/* "tiles 256", or for a variant that delegates, "auto: tiles 256". */
static void add_winner(klab_text *text, const klab_table *results, size_t row) {
    const klab_key key = klab_key_of_row(results, row);
    const char *chosen = klab_table_text(results, row, "chosen");
    const size_t delegate = strcspn(chosen, " =");
    const char *block = strstr(chosen, " block=");
    klab_text_add(text, "%s", key.variant);
    if (delegate > 0 && chosen[delegate] != '=')
        klab_text_add(text, ": %.*s", (int)delegate, chosen);
    block = block ? block + strlen(" block=") : key.block;
    klab_text_add(text, "%s%.*s%s%s", *block ? " " : "", (int)strcspn(block, " "), block, *key.knobs ? " " : "",
                  key.knobs);
}

enum { PROBLEM, BEST, TIME, RATE, SPEED_UP, LIMIT, COLUMNS };

static void fill_cells(const klab_table *results, problem_rows problem, klab_text *cells) {
    const klab_key key = klab_key_of_row(results, problem.first);
    klab_text_add(&cells[PROBLEM], "%s %s%s", key.case_name, key.params, strcmp(key.cache, "hot") == 0 ? " (hot)" : "");
    if (problem.best == NO_ROW) {
        klab_text_add(&cells[BEST], "(%s)", klab_grade_name(problem.worst));
        return;
    }
    const size_t row = (size_t)problem.best;
    const double share = klab_table_number(results, row, "limit_pct");
    add_winner(&cells[BEST], results, row);
    if (strcmp(klab_table_text(results, row, "status"), "ok") != 0)
        klab_text_add(&cells[BEST], " (unchecked)");
    add_time(&cells[TIME], median_of(results, problem.best));
    add_rate(&cells[RATE], klab_table_number(results, row, "items_per_s"), klab_table_text(results, row, "item"));
    if (problem.baseline != NO_ROW) {
        const double speed_up = median_of(results, problem.baseline) / median_of(results, problem.best);
        klab_text_add(&cells[SPEED_UP], "%.*fx", speed_up < 10 ? 2 : 1, speed_up);
    }
    if (!isnan(share))
        klab_text_add(&cells[LIMIT], "%.*f%% %s", share < 10 ? 1 : 0, share, klab_table_text(results, row, "limit_by"));
}

static klab_status add_problem(klab_words *grid, const klab_table *results, problem_rows problem) {
    klab_text cells[COLUMNS] = {0};
    klab_status status = klab_ok();
    fill_cells(results, problem, cells);
    for (size_t i = 0; i < COLUMNS; i++) {
        status = klab_failed(status) ? status : klab_words_add_text(grid, &cells[i]);
        klab_text_free(&cells[i]);
    }
    return status;
}

static klab_status add_backend(const klab_table *results, const problem_list *problems, const char *backend,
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

klab_status klab_summary(const klab_table *results, klab_text *text) {
    KLAB_SCOPED(problem_list_free) problem_list problems = {0};
    KLAB_TRY(gather(results, &problems));
    KLAB_TRY(add_backend(results, &problems, "cuda", text));
    KLAB_TRY(add_backend(results, &problems, "cpu", text));
    size_t counts[KLAB_GRADE_COUNT];
    for (klab_grade grade = 0; grade < KLAB_GRADE_COUNT; grade++)
        counts[grade] = count_grade(results, grade);
    klab_add_tally(counts, text);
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
