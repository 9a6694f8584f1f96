#include "harness/results/columns.h"

#include "harness/results/method.h"
#include "harness/results/rows.h"

enum { COUNT_DIGITS = 17, TIME_DIGITS = 15, RATE_DIGITS = 6, ROUGH_DIGITS = 4 };

static void add_names(GString *text, unsigned bits, const char *const *names) {
    const size_t start = text->len;
    for (; bits; bits >>= 1, names++)
        if (bits & 1)
            g_string_append_printf(text, "%s%s", text->len > start ? " " : "", *names);
}

void klab_add_flag_names(GString *text, unsigned flags) {
    static const char *const NAMES[] = {"not-converged", "ungated",      "throttled",  "shared-gpu",
                                        "profiled",      "self-checked", "over-limit", "faster-on-repeats",
                                        "paired",        "cupti-timed"};
    add_names(text, flags, NAMES);
}

void klab_add_missing_checks(GString *text, unsigned missing) {
    static const char *const NAMES[KLAB_MISSING_KINDS] = {"answer",     "full-length", "changing-inputs",
                                                          "new-inputs", "guard-pages", "reference"};
    add_names(text, missing, NAMES);
}

/* A column with one row's cell: a text, or a number with its digits. A number that is not finite leaves it empty. */
typedef struct column {
    const char *name, *text;
    double number;
    int digits;
} column;

/* What a row is made from. */
typedef struct source {
    const klab_record *record;
    klab_key key;
    klab_needs needs;
    klab_limit limit;
    klab_provenance provenance;
    const char *item, *series;
    klab_timing timing;
    unsigned flags; /* Beside the outcome's. */
} source;

typedef void column_visitor(const column *entry, void *context);

static unsigned flags_of(source from, bool is_timed, double limit_pct) {
    const unsigned flags = from.record->outcome->flags | from.flags | (limit_pct > 100 ? KLAB_FLAG_OVER_LIMIT : 0);
    return is_timed ? flags : flags & KLAB_FLAG_SELF_CHECKED;
}

static void visit_columns(source from, column_visitor *visit, void *context) {
    const klab_record *record = from.record;
    const klab_outcome *outcome = record->outcome;
    const double median = klab_record_quantile_ns(record, 0.5);
    const bool is_timed = record->samples && record->samples->len > 0;
    const double repetitions = is_timed ? (double)record->repetitions : NAN;
    const double limit_pct = 100 * from.limit.ns / median;
    g_autofree char *hash = g_strdup_printf(KLAB_HASH_FORMAT, outcome->input_hash);
    KLAB_LOCAL_TEXT(reason);
    KLAB_LOCAL_TEXT(flags);
    KLAB_LOCAL_TEXT(missing_checks);
    KLAB_LOCAL_TEXT(needs);
    klab_text_add_printable(reason, outcome->reason);
    klab_add_flag_names(flags, flags_of(from, is_timed, limit_pct));
    klab_add_missing_checks(missing_checks, outcome->missing_checks);
    klab_add_needs(needs, &from.needs);
    /* Columns are only ever added, at the end. docs/format.md describes them. */
    const column columns[] = {
        {"case", .text = from.key.case_name},
        {"variant", .text = from.key.variant},
        {"backend", .text = from.key.backend},
        {"params", .text = from.key.params},
        {"block", .text = from.key.block},
        {"knobs", .text = from.key.knobs},
        {"cache", .text = from.key.cache},
        {"chosen", .text = outcome->chosen},
        {"input_hash", .text = outcome->has_input ? hash : ""},
        {"status", .text = klab_grade_name(outcome->grade)},
        {"reason", .text = reason->str},
        {"samples", .number = is_timed ? (double)record->samples->len : NAN, .digits = COUNT_DIGITS},
        {"median_ns", .number = median, .digits = TIME_DIGITS},
        {"min_ns", .number = klab_record_quantile_ns(record, 0), .digits = TIME_DIGITS},
        {"q1_ns", .number = klab_record_quantile_ns(record, 0.25), .digits = TIME_DIGITS},
        {"q3_ns", .number = klab_record_quantile_ns(record, 0.75), .digits = TIME_DIGITS},
        {"setup_ns", .number = is_timed ? round(outcome->setup_ns) : NAN, .digits = TIME_DIGITS},
        {"sm_clock_mhz", .number = round(record->clock_sum / repetitions), .digits = TIME_DIGITS},
        {"flags", .text = flags->str},
        {"size", .number = outcome->scale, .digits = COUNT_DIGITS},
        {"items", .number = outcome->items, .digits = COUNT_DIGITS},
        {"bytes", .number = outcome->bytes, .digits = COUNT_DIGITS},
        {"flops", .number = outcome->flops, .digits = COUNT_DIGITS},
        {"items_per_s", .number = 1e9 * outcome->items / median, .digits = RATE_DIGITS},
        {"limit_pct", .number = limit_pct, .digits = RATE_DIGITS},
        {"limit_by", .text = isfinite(limit_pct) ? from.limit.set_by : ""},
        {"error", .number = outcome->error, .digits = ROUGH_DIGITS},
        {"tolerance", .number = outcome->tolerance, .digits = ROUGH_DIGITS},
        {"checked_by", .text = outcome->checked_by},
        {"ratio", .number = outcome->ratio, .digits = RATE_DIGITS},
        {"registers", .number = outcome->resources.registers, .digits = COUNT_DIGITS},
        {"shared_bytes", .number = outcome->resources.shared_bytes, .digits = COUNT_DIGITS},
        {"local_bytes", .number = outcome->resources.local_bytes, .digits = COUNT_DIGITS},
        {"occupancy_pct", .number = outcome->resources.occupancy_pct, .digits = RATE_DIGITS},
        {"occupancy_limiter", .text = outcome->resources.limiter},
        {"device", .text = from.provenance.device},
        {"commit", .text = from.provenance.commit},
        {"date", .text = from.provenance.date},
        {"item", .text = from.item},
        {"series", .text = from.series},
        {"tolerances", .text = outcome->tolerances},
        {"inputs", .number = outcome->inputs ? (double)outcome->inputs : NAN, .digits = COUNT_DIGITS},
        {"missing_checks", .text = missing_checks->str},
        {"needs", .text = needs->str},
        {"timer", .text = from.timing.timer},
        {"flush", .text = from.timing.flush},
        {"joules", .number = record->joules_sum / repetitions, .digits = ROUGH_DIGITS},
        {"watts", .number = record->watts_sum / repetitions, .digits = ROUGH_DIGITS},
    };
    for (size_t i = 0; i < KLAB_LENGTH(columns); i++)
        visit(&columns[i], context);
}

static void add_cell(const column *entry, void *row) {
    if (entry->digits)
        klab_csv_number(row, entry->number, entry->digits);
    else
        klab_csv_text(row, entry->text);
}

void klab_record_row(const klab_record *record, const klab_point *point, const klab_ceilings *ceilings,
                     klab_provenance provenance, GString *row) {
    const klab_entry *entry = point->problem.entry;
    const klab_backend backend = point->problem.backend;
    const bool stands_apart = backend == KLAB_CUDA && point->variant->has_own_streams && !record->uses_cupti;
    klab_needs needs = entry->is_ceiling ? (klab_needs){0} : record->outcome->needs;
    if (stands_apart) /* The run's shortest launch includes what its events add. */
        needs.of[KLAB_CEILING_LAUNCH] = 0;
    const source from = {.record = record,
                         .key = klab_point_key(point),
                         .needs = needs,
                         .limit = entry->is_ceiling ? (klab_limit){NAN, ""} : klab_limit_of(ceilings, &needs),
                         .timing = klab_timing_of(backend, point->problem.hot, record->uses_cupti || stands_apart),
                         .flags = stands_apart ? KLAB_FLAG_CUPTI_TIMED : 0,
                         .provenance = provenance,
                         .item = entry->spec.item,
                         .series = point->problem.series};
    visit_columns(from, add_cell, row);
    klab_csv_end_row(row);
}

static void add_name(const column *entry, void *names) {
    klab_words_add(names, entry->name);
}

void klab_list_result_columns(GPtrArray *names) {
    g_autofree klab_outcome *blank = g_new0(klab_outcome, 1);
    visit_columns((source){.record = &(klab_record){.outcome = blank}}, add_name, names);
}

static void add_numeric_name(const column *entry, void *names) {
    if (entry->digits)
        add_name(entry, names);
}

void klab_list_numeric_columns(GPtrArray *names) {
    g_autofree klab_outcome *blank = g_new0(klab_outcome, 1);
    visit_columns((source){.record = &(klab_record){.outcome = blank}}, add_numeric_name, names);
}

void klab_add_results_header(GString *text) {
    KLAB_LOCAL_WORDS(names);
    klab_list_result_columns(names);
    for (size_t i = 0; i < names->len; i++)
        klab_csv_text(text, klab_word(names, i));
    klab_csv_end_row(text);
}
