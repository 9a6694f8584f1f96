#include "harness/compare/side.h"

#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/io/files.h"
#include "base/io/values.h"
#include "harness/compare/tolerances.h"
#include "harness/results/folder.h"
#include "harness/results/import/import.h"
#include "harness/results/manifest.h"
#include "harness/results/rows.h"
#include "harness/results/stored.h"
#include "harness/shards/sources.h"

enum { HASH_DIGITS = 16 };

/* A hash that lacks its letter may have been taken for a number. A spreadsheet saves that as 1.23457E+15, or drops
 * leading zeros, or keeps 15 digits and ends it with a zero. */
static bool is_rounded(const char *hash) {
    double number = 0;
    const bool is_whole =
        strspn(hash, "0123456789e") == HASH_DIGITS && !hash[HASH_DIGITS] && hash[HASH_DIGITS - 1] != '0';
    return !is_whole && (strcasestr(hash, "e+") || !klab_failed(klab_parse_real(hash, &number)));
}

bool klab_inputs_differ(const char *one_hash, const char *other_hash) {
    return one_hash && other_hash && strcasecmp(one_hash, other_hash) != 0;
}

static void note_input(klab_side_point *point, const char *cell) {
    const char *hash = cell + (*cell == '\'');
    point->has_rounded_hash |= is_rounded(hash);
    if (!*hash || is_rounded(hash))
        return;
    point->mixes_inputs |= klab_inputs_differ(point->input_hash, hash);
    point->input_hash = hash;
}

const klab_side_point *klab_side_find(const klab_side *side, const char *name) {
    void *place = NULL;
    return g_hash_table_lookup_extended(side->places, name, NULL, &place) ? &side->points[GPOINTER_TO_SIZE(place)]
                                                                          : NULL;
}

static char *tolerance_key(const klab_table *results, size_t row) {
    return g_strdup_printf("%a\n%s\n%s", klab_table_number(results, row, "tolerance"),
                           klab_table_text(results, row, "case"), klab_table_text(results, row, "params"));
}

bool klab_side_has_tolerance(const klab_side *side, const klab_side_point *like) {
    g_autofree char *key = tolerance_key(&like->run->results, like->row);
    return g_hash_table_contains(side->tolerances, key);
}

static klab_round round_of_row(const klab_stored_run *run, size_t row) {
    const klab_table *results = &run->results;
    const double ratio = klab_table_number(results, row, "q3_ns") / klab_table_number(results, row, "q1_ns");
    const double over_fastest =
        klab_table_number(results, row, "median_ns") / klab_table_number(results, row, "min_ns");
    const char *flags = klab_table_text(results, row, "flags");
    return (klab_round){.number = run->number,
                        .time = log(klab_table_number(results, row, "median_ns")),
                        .spread = isfinite(ratio) && ratio > 0 ? fabs(log(ratio)) : 0,
                        .samples = fmax(0, klab_table_number(results, row, "samples")),
                        .over_fastest = isfinite(over_fastest) && over_fastest > 1 ? log(over_fastest) : 0,
                        .is_marked_paired = strstr(flags, "paired"),
                        .is_throttled = strstr(flags, "throttled"),
                        .is_shared = strstr(flags, "shared-gpu")};
}

static klab_status find_or_add(klab_side *side, size_t row, klab_side_point **point) {
    g_autofree char *name = klab_row_name(&side->last_run->results, row);
    *point = (klab_side_point *)klab_side_find(side, name);
    if (*point)
        return klab_ok();
    KLAB_TRY(klab_array_grow(&side->points, &side->capacity, side->count, sizeof *side->points));
    g_hash_table_insert(side->places, name, GSIZE_TO_POINTER(side->count));
    *point = &side->points[side->count++];
    **point =
        (klab_side_point){.name = g_steal_pointer(&name), .run = side->last_run, .row = row, .grade = KLAB_SKIPPED};
    return klab_ok();
}

static int precedence_of(klab_grade grade) {
    return grade >= KLAB_WRONG ? 3 : grade == KLAB_UNCHECKED ? 2 : grade == KLAB_PASSED;
}

static klab_status add_row(klab_side *side, size_t row) {
    const klab_table *results = &side->last_run->results;
    klab_side_point *point = NULL;
    KLAB_TRY(find_or_add(side, row, &point));
    g_hash_table_add(side->tolerances, tolerance_key(results, row));
    const klab_grade grade = klab_grade_of_row(results, row);
    const bool is_looser =
        grade == KLAB_PASSED && point->grade == KLAB_PASSED &&
        klab_tolerances_loosen(klab_side_text(point, "tolerances"), klab_table_text(results, row, "tolerances"), NULL);
    if (precedence_of(grade) > precedence_of(point->grade) || is_looser) {
        point->run = side->last_run;
        point->row = row;
        point->grade = grade;
    }
    if (!klab_has_time(grade))
        return klab_ok();
    const char *device = klab_table_text(results, row, "device");
    if (*device && *klab_side_text(point, "device") && strcmp(device, klab_side_text(point, "device")) != 0)
        point->other_device = device;
    if (point->round_count == 0)
        point->timing = klab_timing_of_row(results, row);
    else if (!klab_same_timing(point->timing, klab_timing_of_row(results, row)))
        point->other_timing = klab_timing_of_row(results, row);
    note_input(point, klab_table_text(results, row, "input_hash"));
    KLAB_TRY(klab_array_grow(&point->rounds, &point->round_capacity, point->round_count, sizeof *point->rounds));
    point->rounds[point->round_count++] = round_of_row(side->last_run, row);
    return klab_ok();
}

/* Stray spaces would make another point of a row, and so would the "256.0" that pandas makes of a column with gaps. */
static klab_status tidy_row(klab_table *results, size_t row) {
    static const char *const COLUMNS[] = {"case", "variant", "backend", "params", "block", "knobs", "cache", "status"};
    for (size_t i = 0; i < KLAB_LENGTH(COLUMNS); i++) {
        const char *cell = klab_table_text(results, row, COLUMNS[i]);
        const char *start = cell + strspn(cell, " ");
        size_t length = strlen(start);
        while (length > 0 && start[length - 1] == ' ')
            length--;
        if (strcmp(COLUMNS[i], "block") == 0 && length > 2 && strncmp(start + length - 2, ".0", 2) == 0)
            length -= 2;
        if (length < strlen(cell))
            KLAB_TRY(klab_table_set(results, row, COLUMNS[i], start, length));
    }
    return klab_ok();
}

static klab_table *start_run(klab_side *side) {
    klab_stored_run *run = g_new0(klab_stored_run, 1);
    run->earlier = side->last_run;
    run->number = run->earlier ? run->earlier->number + 1 : 0;
    side->last_run = run;
    return &run->results;
}

static klab_status add_rows(klab_side *side, const char *path) {
    klab_stored_run *run = side->last_run;
    for (size_t row = 0; row < run->results.rows; row++)
        KLAB_TRY(tidy_row(&run->results, row));
    KLAB_TRY(klab_results_check(&run->results, path));
    for (size_t row = 0; row < run->results.rows; row++)
        KLAB_TRY(add_row(side, row));
    return klab_ok();
}

static klab_status add_csv(klab_side *side, const char *path) {
    KLAB_TRY(klab_table_read(start_run(side), path));
    return add_rows(side, path);
}

/* `times` has room for KLAB_MAX_SAMPLES. */
static size_t read_times(const char *cell, double *times) {
    size_t count = 0;
    for (char *end = NULL; count < KLAB_MAX_SAMPLES && (times[count] = strtod(cell, &end)) > 0; cell = end)
        count++;
    return count;
}

/* NaN if the cell lists no time. */
static double log_median(const char *cell) {
    double times[KLAB_MAX_SAMPLES];
    const size_t count = read_times(cell, times);
    return count ? log(klab_median(times, count)) : NAN;
}

/* A lone run's repetitions share a process, so they are no rounds; but drift between runs is at least theirs. */
static void add_repetition_ranges(klab_side *side, const klab_table *samples) {
    double fastest = NAN;
    double slowest = NAN;
    for (size_t row = 0; row < samples->rows; row++) {
        const klab_side_point *point = klab_side_find(side, klab_table_text(samples, row, "point"));
        const double time = log_median(klab_table_text(samples, row, "samples_ns"));
        const bool continues = klab_table_number(samples, row, "repetition") > 0;
        fastest = continues ? fmin(fastest, time) : time;
        slowest = continues ? fmax(slowest, time) : time;
        if (point && point->round_count == 1)
            point->rounds->repetition_range = fmax(0, slowest - fastest);
    }
}

/* The first repetition was paired. A second is a long turn. */
static void add_paired_samples(klab_side *side, const klab_table *samples) {
    double times[KLAB_MAX_SAMPLES];
    for (size_t row = 0; row < samples->rows; row++) {
        const klab_side_point *point = klab_side_find(side, klab_table_text(samples, row, "point"));
        klab_round *round = point && point->round_count ? &point->rounds[point->round_count - 1] : NULL;
        if (!round || round->number != side->last_run->number || !round->is_marked_paired)
            continue;
        const size_t count = read_times(klab_table_text(samples, row, "samples_ns"), times);
        if (count && !round->paired && klab_table_number(samples, row, "repetition") == 0) {
            round->paired = g_memdup2(times, count * sizeof *times);
            round->pairs = count;
        }
        round->has_long_turn = count && klab_table_number(samples, row, "repetition") > 0;
        round->mean = count ? klab_log_mean_of(times, count) : round->mean;
    }
}

static klab_status add_json(klab_side *side, const char *path) {
    KLAB_LOCAL_TABLE(samples);
    KLAB_TRY(klab_import(path, start_run(side), &samples));
    KLAB_TRY(add_rows(side, path));
    add_repetition_ranges(side, &samples);
    return klab_ok();
}

/* A run that has no results.csv only tells what the side lacks. */
static klab_status add_run(klab_side *side, const char *folder, bool is_lone) {
    KLAB_LOCAL_TEXT(path);
    KLAB_LOCAL_JSON(manifest, NULL);
    KLAB_LOCAL_TABLE(samples);
    if (klab_is_file(klab_path_join(path, folder, KLAB_MANIFEST_FILE)))
        KLAB_TRY(klab_manifest_read(path->str, &manifest));
    KLAB_TRY(klab_samples_read(&samples, folder));
    if (!klab_holds_run(folder))
        return klab_gaps_add_run(&side->gaps, folder, manifest, &(klab_table){0}, &samples);
    KLAB_TRY(add_csv(side, klab_path_join(path, folder, KLAB_RESULTS_FILE)));
    side->last_run->manifest = json_incref(manifest);
    if (is_lone)
        add_repetition_ranges(side, &samples);
    add_paired_samples(side, &samples);
    return klab_gaps_add_run(&side->gaps, folder, manifest, &side->last_run->results, &samples);
}

static klab_status add_shards(klab_side *side, const char *folder) {
    KLAB_LOCAL_WORDS(shards);
    KLAB_TRY(klab_find_shards(folder, shards));
    for (size_t i = 0; i < shards->len; i++)
        KLAB_TRY(add_run(side, klab_word(shards, i), false));
    return klab_ok();
}

static klab_status add_entry(klab_side *side, const char *folder, const char *name) {
    KLAB_LOCAL_TEXT(path);
    struct stat facts;
    if (stat(klab_path_join(path, folder, name), &facts) == 0 && S_ISDIR(facts.st_mode))
        return klab_holds_part_of_run(path->str) ? add_run(side, path->str, false) : add_shards(side, path->str);
    if (strcmp(name, KLAB_PAIRING_FILE) == 0 && !side->pairing)
        return klab_manifest_read(path->str, &side->pairing);
    const bool is_csv = klab_has_ending(name, "csv") && strcmp(name, KLAB_COMPARISON_FILE) != 0;
    return is_csv ? add_csv(side, path->str) : klab_ok();
}

static klab_status add_folder_of_runs(klab_side *side, const char *folder) {
    KLAB_LOCAL_WORDS(names);
    const klab_stored_run *before = side->last_run;
    KLAB_TRY(klab_list_folder(folder, "read", names));
    for (size_t i = 0; i < names->len; i++)
        KLAB_TRY(add_entry(side, folder, klab_word(names, i)));
    /* Beside klab's own files, JSON would only repeat their rows. */
    const bool takes_json = side->last_run == before && !side->pairing && !klab_holds_part_of_run(folder);
    KLAB_LOCAL_TEXT(path);
    for (size_t i = 0; takes_json && i < names->len; i++)
        if (*klab_word(names, i) != '.' && klab_has_ending(klab_word(names, i), "json"))
            KLAB_TRY(add_json(side, klab_path_join(path, folder, klab_word(names, i))));
    side->gaps.is_whole_sweep = !side->pairing; /* `klab ab` may have been given one shard. */
    if (side->last_run == before)
        return KLAB_FAIL(KLAB_INVALID, "%s is not a run: it has no " KLAB_RESULTS_FILE ", and holds no runs", folder);
    return klab_ok();
}

klab_status klab_side_add(klab_side *side, const char *path) {
    struct stat facts;
    if (stat(path, &facts) != 0)
        return klab_status_recode(KLAB_INVALID, klab_file_error("find the run", path));
    if (!side->places) {
        side->places = g_hash_table_new(g_str_hash, g_str_equal);
        side->tolerances = klab_name_set_new();
    }
    if (klab_is_json_file(path))
        return add_json(side, path);
    KLAB_LOCAL_TEXT(folder);
    if (!S_ISDIR(facts.st_mode)) {
        if (strcmp(klab_base_name(path), KLAB_RESULTS_FILE) != 0 || !S_ISREG(facts.st_mode))
            return add_csv(side, path);
        /* What lies beside a run's own CSV still belongs to it. */
        g_string_append_len(folder, path, (size_t)(klab_base_name(path) - path));
        path = folder->len ? folder->str : ".";
    }
    return klab_holds_run(path) ? add_run(side, path, !side->pairing) : add_folder_of_runs(side, path);
}

void klab_side_free(klab_side *side) {
    for (size_t i = 0; i < side->count; i++) {
        g_free(side->points[i].name);
        for (size_t round = 0; round < side->points[i].round_count; round++)
            g_free((double *)side->points[i].rounds[round].paired);
        free(side->points[i].rounds);
    }
    for (klab_stored_run *run = side->last_run, *earlier = NULL; run; run = earlier) {
        earlier = run->earlier;
        klab_table_free(&run->results);
        json_decref(run->manifest);
        g_free(run);
    }
    free(side->points);
    g_clear_pointer(&side->places, g_hash_table_unref);
    g_clear_pointer(&side->tolerances, g_hash_table_unref);
    json_decref(side->pairing);
    klab_gaps_free(&side->gaps);
    *side = (klab_side){0};
}
