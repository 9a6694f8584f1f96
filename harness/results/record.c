#include "harness/results/record.h"

#include "base/io/table.h"
#include "harness/timing/stopping.h"

const char KLAB_SAMPLES_HEADER[] = "point,repetition,samples_ns\r\n";

static void add_samples(klab_record *record, const klab_point *point, const klab_outcome *outcome) {
    g_array_append_vals(record->samples, outcome->samples, (guint)outcome->sample_count);
    klab_sort(&g_array_index(record->samples, double, 0), record->samples->len);

    klab_csv_text(record->sample_rows, point->name);
    g_string_append_printf(record->sample_rows, "%d,", record->repetitions);
    for (size_t i = 0; i < outcome->sample_count; i++)
        g_string_append_printf(record->sample_rows, "%.0f%s", outcome->samples[i],
                               i + 1 < outcome->sample_count ? " " : ",");
    klab_csv_end_row(record->sample_rows);
}

void klab_record_add(klab_record *record, const klab_point *point, const klab_outcome *outcome) {
    if (!record->outcome)
        *record = (klab_record){.outcome = g_memdup2(outcome, sizeof *outcome),
                                .samples = g_array_new(false, false, sizeof(double)),
                                .sample_rows = g_string_new(NULL)};
    if (outcome->grade > record->outcome->grade)
        *record->outcome = *outcome;
    record->outcome->flags |= outcome->flags;
    if (klab_has_time(record->outcome->grade))
        record->outcome->missing_checks |= outcome->missing_checks;
    record->outcome->error = fmax(record->outcome->error, outcome->error);
    record->clock_sum += outcome->sm_clock_mhz;
    record->joules_sum += outcome->joules;
    record->watts_sum += outcome->watts;
    if (klab_has_time(outcome->grade) && outcome->sample_count > 0)
        add_samples(record, point, outcome);
    record->repetitions++;
    /* One wrong repetition takes the time from all of them. */
    if (!klab_has_time(record->outcome->grade)) {
        g_array_set_size(record->samples, 0);
        g_string_truncate(record->sample_rows, 0);
    }
}

void klab_record_free(klab_record *record) {
    g_free(record->outcome);
    g_clear_pointer(&record->samples, g_array_unref);
    klab_text_free(&record->sample_rows);
    *record = (klab_record){0};
}

double klab_record_quantile_ns(const klab_record *record, double fraction) {
    const GArray *samples = record->samples;
    return samples && samples->len ? klab_quantile(&g_array_index(samples, double, 0), samples->len, fraction) : NAN;
}
