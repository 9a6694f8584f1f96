#include "harness/shards/merging.h"

#include "base/io/files.h"
#include "base/io/names.h"
#include "base/io/values.h"
#include "harness/results/columns.h"
#include "harness/results/folder.h"
#include "harness/results/manifest.h"
#include "harness/results/method.h"
#include "harness/results/pending.h"
#include "harness/results/rows.h"
#include "harness/shards/assignment.h"

enum { MAX_NAMED_SHARDS = 1 << 16 };

void klab_merge_note(klab_merge *merge, const char *what, const char *name, const char *detail) {
    KLAB_LOCAL_TEXT(line);
    g_string_append_printf(line, "%s: %s%s%s", what, name, *detail ? ", " : "", detail);
    klab_text_add_printable(merge->findings, line->str);
    g_string_append(merge->findings, "\n");
}

/* ---- The manifests ---- */

static klab_status refuse(const klab_merge_source *source, klab_status difference, const char *remedy) {
    return KLAB_FAIL(KLAB_INVALID, "cannot merge %s with the runs before it: %s%s", source->folder, difference.message,
                     remedy);
}

static klab_status check_fit(klab_merge *merge, const klab_merge_source *source) {
    const klab_status build = klab_manifest_check_build(source->manifest, merge->sources[0].manifest);
    const klab_status devices = klab_manifest_check_devices(source->manifest, merge->manifest);
    const klab_status inputs = klab_manifest_check_inputs(source->manifest, merge->manifest);
    const klab_status timing = klab_manifest_check_timing(source->manifest, merge->manifest);
    if (klab_failed(timing))
        return refuse(source, timing, "");
    if (klab_failed(build) && !merge->mixed_builds)
        return refuse(source, build, "; --allow-different-builds allows that");
    if (klab_failed(devices) && !merge->mixed_devices)
        return refuse(source, devices, "; --allow-different-devices allows that");
    if (klab_failed(inputs))
        return refuse(source, inputs, "");
    /* No build may resume a mixture, and it has no one commit. Each row keeps its own. */
    if (klab_failed(build))
        json_object_del(json_object_get(merge->manifest, "build"), "executable");
    if (strcmp(klab_json_text(source->manifest, "commit"), klab_json_text(merge->manifest, "commit")) != 0)
        KLAB_TRY(klab_json_put(merge->manifest, "commit", json_string("")));
    return klab_ok();
}

static klab_status read_source(klab_merge *merge, klab_merge_source *source) {
    KLAB_LOCAL_TEXT(path);
    KLAB_TRY(klab_manifest_read(klab_path_join(path, source->folder, KLAB_MANIFEST_FILE), &source->manifest));
    if (!merge->manifest) {
        merge->manifest = json_deep_copy(source->manifest);
        KLAB_TRY(klab_json_put(merge->manifest, "merged_from", json_array()));
    }
    KLAB_TRY(check_fit(merge, source));
    KLAB_TRY(klab_manifest_absorb(merge->manifest, source->manifest));
    /* Nothing says which points such a run lacks. */
    if (!json_is_true(json_object_get(source->manifest, "complete")) && klab_pending_count(source->manifest) == 0 &&
        !klab_is_file(klab_path_join(path, source->folder, KLAB_SHARDS_FILE))) {
        klab_merge_note(merge, "unfinished run", source->folder, "");
        merge->unfinished++;
    }
    KLAB_TRY(klab_assignment_read(merge->assignment, source->folder));
    if (klab_holds_run(source->folder))
        KLAB_TRY(klab_stored_read(&source->stored, source->folder));
    /* In a run that was stopped, half a row is only that of the point in hand. */
    if (source->stored.results.has_broken_row && json_is_true(json_object_get(source->manifest, "complete"))) {
        klab_merge_note(merge, "cut short", klab_path_join(path, source->folder, KLAB_RESULTS_FILE), "");
        merge->unfinished++;
    }
    KLAB_TRY(klab_pending_add_from(merge->expected, source->manifest));
    KLAB_TRY(klab_pending_add_sampled(merge->expected, &source->stored.samples));
    klab_pending_forget_points(source->manifest);
    return json_array_append(json_object_get(merge->manifest, "merged_from"), source->manifest) == 0
               ? klab_ok()
               : KLAB_OUT_OF_MEMORY;
}

static klab_status find_missing_shards(klab_merge *merge) {
    KLAB_LOCAL_WORDS(counts);
    const json_t *shards = json_object_get(merge->manifest, "shards");
    for (size_t i = 0; i < json_array_size(shards); i++) {
        const char *name = json_string_value(json_array_get(shards, i));
        if (name && strchr(name, '/'))
            klab_names_add(counts, strchr(name, '/') + 1);
    }
    for (size_t i = 0; i < counts->len; i++) {
        int64_t count = 0;
        KLAB_TRY(klab_parse_bounded("a run's number of shards", klab_word(counts, i), 1, INT32_MAX, &count));
        for (size_t shard = 0; shard < klab_min((size_t)count, MAX_NAMED_SHARDS); shard++) {
            const klab_shard_name name = klab_name_shard(shard, (size_t)count);
            if (klab_manifest_has_shard(merge->manifest, name.text))
                continue;
            klab_merge_note(merge, "missing shard", name.text, "");
            merge->unfinished += merge->assignment->names->len == 0; /* Or else its points count. */
        }
    }
    return klab_ok();
}

/* ---- The points ---- */

typedef struct place {
    const klab_merge_source *source;
    size_t row;
} place;

/* Of two rows for one point, a failure is never hidden, and a time is better than none. */
static int precedence_of(place at) {
    const klab_table *results = &at.source->stored.results;
    return klab_row_has_failed(results, at.row) ? 2 : klab_grade_of_row(results, at.row) != KLAB_SKIPPED;
}

/* Every shard measures the ceilings of its own device, so those are no repeats. */
static void place_row(klab_merge *merge, place at, bool is_ceiling) {
    g_autofree char *name = klab_row_name(&at.source->stored.results, at.row);
    const place *earlier = klab_name_map_get(merge->places, name);
    if (earlier && !is_ceiling) {
        g_autofree char *where = g_strdup_printf("in %s and %s", earlier->source->folder, at.source->folder);
        klab_merge_note(merge, "repeated point", name, where);
        merge->repeated++;
    }
    if (!earlier || precedence_of(at) > precedence_of(*earlier))
        klab_name_map_put(merge->places, name, g_memdup2(&at, sizeof at));
}

static void place_rows(klab_merge *merge, bool ceilings) {
    for (const klab_merge_source *source = merge->sources; source < merge->sources + merge->source_count; source++)
        for (size_t row = 0; row < source->stored.results.rows; row++)
            if (klab_is_ceiling(klab_table_text(&source->stored.results, row, "case")) == ceilings)
                place_row(merge, (place){source, row}, ceilings);
}

static void expect_point(klab_merge *merge, const char *name) {
    if (!klab_name_map_has(merge->places, name))
        klab_name_map_put(merge->places, name, NULL);
}

/* The order of one unsharded run: the ceilings, and then the sweep. */
static void place_points(klab_merge *merge) {
    place_rows(merge, true);
    for (size_t i = 0; i < merge->assignment->names->len; i++)
        expect_point(merge, klab_word(merge->assignment->names, i));
    place_rows(merge, false);
    for (size_t i = 0; i < klab_pending_count(merge->expected); i++)
        expect_point(merge, klab_pending_at(merge->expected, i));
}

static void copy_points(klab_merge *merge) {
    /* This release's columns, so that it can resume the result, and then any others. */
    KLAB_LOCAL_WORDS(columns);
    klab_list_result_columns(columns);
    for (size_t i = 0; i < merge->source_count; i++)
        klab_stored_add_columns(&merge->sources[i].stored, columns);
    klab_stored_start_copy(columns, merge->results, merge->samples);

    for (size_t i = 0; i < merge->places->names->len; i++) {
        const char *name = klab_word(merge->places->names, i);
        const place *at = klab_name_map_get(merge->places, name);
        if (at) {
            klab_stored_copy(&at->source->stored, at->row, columns, merge->results, merge->samples);
            continue;
        }
        KLAB_LOCAL_TEXT(shard);
        if (klab_name_map_has(merge->assignment, name))
            g_string_append_printf(shard, "of shard %s", (char *)klab_name_map_get(merge->assignment, name));
        klab_merge_note(merge, "missing point", name, shard->str);
        merge->missing++;
    }
}

klab_status klab_merge_runs(klab_merge *merge, const GPtrArray *folders) {
    merge->sources = g_new0(klab_merge_source, folders->len);
    merge->assignment = klab_name_map_new(g_free);
    merge->places = klab_name_map_new(g_free);
    merge->expected = json_object();
    merge->results = g_string_new(NULL);
    merge->samples = g_string_new(NULL);
    merge->findings = g_string_new(NULL);
    for (size_t i = 0; i < folders->len; i++) {
        merge->sources[merge->source_count++].folder = klab_word(folders, i);
        KLAB_TRY(read_source(merge, &merge->sources[i]));
    }
    place_points(merge);
    copy_points(merge);
    return find_missing_shards(merge);
}

void klab_merge_free(klab_merge *merge) {
    for (size_t i = 0; i < merge->source_count; i++) {
        json_decref(merge->sources[i].manifest);
        klab_stored_free(&merge->sources[i].stored);
    }
    g_free(merge->sources);
    json_decref(merge->manifest);
    g_clear_pointer(&merge->assignment, klab_name_map_free);
    g_clear_pointer(&merge->places, klab_name_map_free);
    json_decref(merge->expected);
    klab_text_free(&merge->results);
    klab_text_free(&merge->samples);
    klab_text_free(&merge->findings);
}
