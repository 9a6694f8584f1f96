#include "apps/lorenz96/study.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "apps/common/picture.h"
#include "apps/common/signals.h"
#include "apps/lorenz96/backend.h"
#include "apps/lorenz96/plot.h"
#include "apps/lorenz96/run.h"
#include "base/device/numbers.h"
#include "base/io/files.h"
#include "base/io/table.h"

enum { FIGURES = 6 };
enum { GROWTH, TRANSFERS, SUMMARY, ANSWER, TEXTS };

/* The first two are also drawn. A rerun knows each by how it begins. */
static const struct {
    const char *name, *ending, *start;
} TEXT_FILES[TEXTS] = {{"growth", "csv", "time,spread,zfp-"},
                       {"transfer", "csv", "codec,members,bytes,"},
                       {"summary", "csv", "codec,passes_spread_at,"},
                       {"answer", "txt", "Lorenz-96 with k="}};
static const char *const PICTURE_FORMATS[] = {"svg", "png"};

static const double RATES[] = {8, 12, 16, 24, 32};
static const int64_t BITS[] = {7, 10, 16, 23, 32}; /* 7, 10 and 23 are the mantissas of bfloat16, half and float. */

/* Unless it is there already. */
static void add_candidate(lorenz_findings *study, codec_choice choice) {
    candidate *next = &study->candidates[study->candidate_count];
    next->choice = choice;
    snprintf(next->name, sizeof next->name, "%s-%g", ALGORITHM_NAMES[choice.algorithm],
             choice.algorithm == ZFP ? choice.rate : (double)choice.bits);
    for (const candidate *other = study->candidates; other < next; other++)
        if (strcmp(other->name, next->name) == 0)
            return;
    study->candidate_count++;
}

static void choose_candidates(lorenz_findings *study) {
    const lorenz_options *options = study->options;
    for (size_t i = 0; i < KLAB_LENGTH(RATES) + options->has_rate; i++)
        add_candidate(study, (codec_choice){ZFP, .rate = i < KLAB_LENGTH(RATES) ? RATES[i] : options->codec.rate});
    for (size_t i = 0; i < KLAB_LENGTH(BITS) + options->has_bits; i++)
        add_candidate(study, (codec_choice){BITROUND, .bits = i < KLAB_LENGTH(BITS) ? BITS[i] : options->codec.bits,
                                            .mode = options->codec.mode});
}

static void format_growth(const lorenz_findings *study, GString *table) {
    g_string_append(table, "time,spread");
    for (size_t i = 0; i < study->candidate_count; i++)
        g_string_append_printf(table, ",%s", study->candidates[i].name);
    g_string_append(table, "\n");
    for (size_t sample = 0; sample < study->samples; sample++) {
        klab_csv_number(table, sample_time(study, sample), 9);
        klab_csv_number(table, study->spread[sample], FIGURES);
        for (size_t i = 0; i < study->candidate_count; i++)
            klab_csv_number(table, study->candidates[i].error[sample], FIGURES);
        klab_csv_end_row(table);
    }
}

static void format_transfers(const lorenz_findings *study, GString *table) {
    g_string_append(table, "codec,members,bytes,compressed_bytes,compress_s,transfer_s,decompress_s,total_s,plain_s,"
                           "backend,device\n");
    for (const candidate *tried = study->candidates; tried < study->candidates + study->candidate_count; tried++) {
        for (size_t size = 0; size < study->sizes; size++) {
            const timing *times = &tried->timings[size];
            g_string_append_printf(table, "%s,%zu,%zu,%zu,", tried->name, size_members(size), size_bytes(study, size),
                                   times->packed_bytes);
            for (int lap = 0; lap < MAX_LAPS; lap++)
                klab_csv_number(table, times->laps[lap], FIGURES);
            klab_csv_number(table, times->whole, FIGURES);
            klab_csv_number(table, study->plain[size], FIGURES);
            klab_csv_text(table, klab_backend_name(study->device.backend));
            klab_csv_text(table, study->device.name);
            klab_csv_end_row(table);
        }
    }
}

static void path_of(const lorenz_findings *study, int text, const char *ending, GString *path) {
    klab_path_join(path, study->options->study, TEXT_FILES[text].name);
    g_string_append_printf(path, ".%s", ending);
}

static klab_status check_folder(const lorenz_findings *study, klab_rerun *rerun) {
    KLAB_TRY(klab_make_folder(study->options->study));
    if (access(study->options->study, W_OK) != 0)
        return klab_file_error("write in", study->options->study);
    KLAB_LOCAL_TEXT(path);
    for (int text = 0; text < TEXTS; text++) {
        path_of(study, text, TEXT_FILES[text].ending, path);
        KLAB_TRY(klab_rerun_renews(rerun, path->str, klab_begins_with, TEXT_FILES[text].start));
        for (size_t i = 0; text <= TRANSFERS && i < KLAB_LENGTH(PICTURE_FORMATS); i++) {
            path_of(study, text, PICTURE_FORMATS[i], path);
            KLAB_TRY(klab_rerun_renews(rerun, path->str, klab_is_own_picture, NULL));
        }
    }
    return klab_ok();
}

static klab_status draw(const lorenz_findings *study, int text, const GString *table, klab_sink *sink) {
    KLAB_LOCAL_TEXT(path);
    for (size_t i = 0; i < KLAB_LENGTH(PICTURE_FORMATS); i++) {
        path_of(study, text, PICTURE_FORMATS[i], path);
        const klab_status status =
            klab_picture_save(plot_drawing(TEXT_FILES[text].name, table, PICTURE_FORMATS[i]), sink, path->str);
        if (klab_failed(status))
            return KLAB_FAIL(status.code, "all but the plots is written: %s", status.message);
    }
    return klab_ok();
}

/* The pictures come last: a gnuplot that is missing must not cost the result. */
static klab_status write_findings(const lorenz_findings *study, klab_rerun *rerun, klab_sink *sink) {
    KLAB_LOCAL_TEXT(growth);
    KLAB_LOCAL_TEXT(transfers);
    KLAB_LOCAL_TEXT(summary);
    KLAB_LOCAL_TEXT(answer);
    KLAB_LOCAL_TEXT(path);
    format_growth(study, growth);
    format_transfers(study, transfers);
    study_answer(study, summary, answer);
    KLAB_TRY(klab_rerun_clear(rerun));
    const GString *const texts[TEXTS] = {growth, transfers, summary, answer};
    for (int text = 0; text < TEXTS; text++) {
        path_of(study, text, TEXT_FILES[text].ending, path);
        KLAB_TRY(klab_sink_save(sink, path->str, texts[text]->str, texts[text]->len));
    }
    if (!study->options->common.is_quiet)
        KLAB_TRY(klab_print(answer));
    KLAB_TRY(draw(study, GROWTH, growth, sink));
    return draw(study, TRANSFERS, transfers, sink);
}

static klab_status measure_all(lorenz_findings *study) {
    KLAB_TRY(study_growth(study));
    return study_transfers(study);
}

klab_status lorenz_study(lorenz_options *options) {
    static klab_sink sink = KLAB_SINK_CLOSED;
    static klab_sink *guarded[] = {&sink, NULL};
    KLAB_TRY(klab_guard_against_signals(guarded));
    lorenz_findings study = {.options = options, .memory.backend = KLAB_CPU};
    KLAB_LOCAL_RERUN(rerun, &options->common);
    KLAB_TRY(backend_open(options, &study.device));
    KLAB_TRY(check_folder(&study, &rerun));
    choose_candidates(&study);
    study.progress = klab_progress_start(options->common.is_quiet ? NULL : stderr, 2 * study.candidate_count);
    klab_status status = measure_all(&study);
    klab_progress_clear(&study.progress);
    if (!klab_failed(status))
        status = write_findings(&study, &rerun, &sink);
    pool_free(&study.memory);
    return status;
}
