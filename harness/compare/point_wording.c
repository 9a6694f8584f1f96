#include <inttypes.h>

#include "base/device/numbers.h"
#include "base/io/files.h"
#include "harness/compare/losses.h"
#include "harness/compare/wording.h"
#include "harness/report/duration.h"
#include "harness/results/import/import.h"
#include "harness/results/manifest.h"
#include "harness/results/rows.h"

const char *const KLAB_POINT_HEADINGS[] = {"verdict", "point", "base", "new", "change", "interval", "rounds"};

const char *klab_verdict_name(klab_verdict verdict) {
    static const char *const NAMES[] = {"failed", "slower", "unchecked", "looser", "unmeasured", "accepted", "faster",
                                        "unsure", "fixed",  "missing",   "added",  "same",       "skipped"};
    return NAMES[verdict];
}

const char *klab_point_label(const klab_compared *point) {
    if (point->verdict != KLAB_VERDICT_FAILED)
        return klab_verdict_name(point->verdict);
    const klab_grade grade = point->sides[KLAB_NEW]->grade;
    return grade == KLAB_SKIPPED ? "cannot launch" : klab_grade_name(grade);
}

double klab_point_time(const klab_compared *point, int side) {
    const klab_side_point *own = point->sides[side];
    if (point->has_change)
        return exp(klab_deciding_estimate(&point->change)->times[side]);
    return own && klab_has_time(own->grade) ? exp(own->rounds[0].time) : NAN;
}

static void add_change(GString *text, double logarithm) {
    const double percent = 100 * expm1(logarithm);
    if (percent >= 1000)
        g_string_append_printf(text, "x%.3g", exp(logarithm));
    else
        g_string_append_printf(text, "%+.*f%%", fabs(percent) < 9.995 ? 2 : 1, fabs(percent) < 0.005 ? 0 : percent);
}

void klab_point_cells(const klab_compared *point, GPtrArray *cells) {
    enum { LABEL, NAME, TIMES, CHANGE = TIMES + KLAB_SIDES, INTERVAL, ROUNDS };
    GString *texts[KLAB_POINT_CELLS];
    for (size_t i = 0; i < KLAB_POINT_CELLS; i++)
        texts[i] = g_string_new(NULL);
    g_string_append_printf(texts[LABEL], point->policy.gates || point->fails ? "%s" : "(%s)", klab_point_label(point));
    klab_text_add_printable(texts[NAME], point->name);
    for (int side = 0; side < KLAB_SIDES; side++)
        klab_add_duration(texts[TIMES + side], klab_point_time(point, side), 4);
    if (point->has_change) {
        const size_t base = point->sides[KLAB_BASE]->round_count;
        const size_t new = point->sides[KLAB_NEW]->round_count;
        add_change(texts[CHANGE], klab_point_change(point));
        add_change(texts[INTERVAL], klab_interval_low(&point->change));
        g_string_append(texts[INTERVAL], " to ");
        add_change(texts[INTERVAL], klab_interval_high(&point->change));
        g_string_append_printf(texts[ROUNDS], "%zu", base);
        if (new != base)
            g_string_append_printf(texts[ROUNDS], ", %zu", new);
    }
    for (size_t i = 0; i < KLAB_POINT_CELLS; i++)
        g_ptr_array_add(cells, g_string_free(texts[i], false));
}

static const char *separator(const GString *note) {
    return note->len ? "; " : "";
}

static void add_resource_changes(const klab_compared *point, GString *note) {
    static const char *const NUMBERS[][3] = {{"registers", "registers", ""},
                                             {"local_bytes", "spills", " bytes"},
                                             {"shared_bytes", "shared memory", " bytes"},
                                             {"occupancy_pct", "occupancy", "%"},
                                             {"sm_clock_mhz", "clock", " MHz"}};
    const klab_side_point *base = point->sides[KLAB_BASE];
    const klab_side_point *new = point->sides[KLAB_NEW];
    for (size_t i = 0; i < KLAB_LENGTH(NUMBERS); i++) {
        const double before = klab_table_number(&base->run->results, base->row, NUMBERS[i][0]);
        const double after = klab_table_number(&new->run->results, new->row, NUMBERS[i][0]);
        if (fabs(after - before) > 0)
            g_string_append_printf(note, "%s%s %g -> %g%s", separator(note), NUMBERS[i][1], before, after,
                                   NUMBERS[i][2]);
    }
    const char *before = klab_side_text(base, "chosen");
    const char *after = klab_side_text(new, "chosen");
    if (*before && *after && strcmp(before, after) != 0)
        g_string_append_printf(note, "%schosen %s -> %s", separator(note), before, after);
}

static void add_conditions(const klab_compared *point, GString *note) {
    bool is_shared = false;
    bool is_throttled = false;
    for (int side = 0; side < KLAB_SIDES; side++)
        for (size_t i = 0; i < point->sides[side]->round_count; i++) {
            is_shared |= point->sides[side]->rounds[i].is_shared;
            is_throttled |= point->sides[side]->rounds[i].is_throttled;
        }
    if (is_throttled)
        g_string_append_printf(note, "%sthrottled", separator(note));
    if (is_shared)
        g_string_append_printf(note, "%sthe GPU was shared", separator(note));
}

static void add_typical_change(const klab_compared *point, GString *note) {
    if (klab_deciding_estimate(&point->change) != &point->change.mean)
        return;
    g_string_append_printf(note, "%sthese are the mean times, and the typical pair changed by ", separator(note));
    add_change(note, point->change.typical.value);
}

static void add_statuses(const klab_compared *point, GString *note) {
    const klab_side_point *base = point->sides[KLAB_BASE];
    const klab_side_point *new = point->sides[KLAB_NEW];
    const char *reason = klab_side_text(point->verdict == KLAB_VERDICT_FIXED ? base : new, "reason");
    g_string_append_printf(note, "%s -> %s%s%s", base ? klab_grade_name(base->grade) : "absent",
                           klab_grade_name(new->grade), *reason ? ": " : "", reason);
}

static void add_loss(const klab_verdicts *comparison, const klab_compared *point, GString *note) {
    static const char *const WORDS[KLAB_LOSSES] = {
        [KLAB_LOSS_UNCHECKED] = "its answer is no longer checked", [KLAB_LOSS_LOOSER] = "its tolerance is looser"};
    KLAB_LOCAL_TEXT(how);
    klab_loss_of(&comparison->sides[KLAB_BASE], point->sides[KLAB_BASE], point->sides[KLAB_NEW], how);
    if (WORDS[point->loss])
        g_string_append_printf(note, "%s%s%s%s", separator(note), WORDS[point->loss], how->len ? ": " : "", how->str);
    const klab_rule *acceptance = point->policy.acceptances[point->loss];
    if (acceptance)
        g_string_append_printf(note, "%saccepted: %s", separator(note), acceptance->reason->str);
}

/* Neither gates, but each changes what a time is worth. */
static void add_caveats(const klab_compared *point, GString *note) {
    const klab_side_point *base = point->sides[KLAB_BASE];
    const klab_side_point *new = point->sides[KLAB_NEW];
    const char *missing = klab_side_text(new, "missing_checks");
    if (*missing && strcmp(missing, klab_side_text(base, "missing_checks")) != 0)
        g_string_append_printf(note, "%schecks that could not be made: %s", separator(note), missing);
    if (strstr(klab_side_text(new, "flags"), "faster-on-repeats"))
        g_string_append_printf(note, "%sfaster on repeated inputs", separator(note));
}

void klab_point_note(const klab_verdicts *comparison, const klab_compared *point, GString *note) {
    KLAB_LOCAL_TEXT(text);
    const klab_rule *acceptance = point->policy.acceptances[KLAB_NO_LOSS];
    if (point->cause)
        g_string_append(text, point->cause);
    if (point->verdict == KLAB_VERDICT_FAILED || point->verdict == KLAB_VERDICT_FIXED)
        add_statuses(point, text);
    if (point->loss)
        add_loss(comparison, point, text);
    if (acceptance && (point->verdict == KLAB_VERDICT_ACCEPTED || point->verdict == KLAB_VERDICT_SLOWER))
        g_string_append_printf(text, "%s%s %g%% accepted: %s", separator(text),
                               point->verdict == KLAB_VERDICT_SLOWER ? "beyond the" : "up to",
                               100 * acceptance->fraction, acceptance->reason->str);
    if (point->has_change && point->verdict != KLAB_VERDICT_SAME) {
        add_typical_change(point, text);
        add_resource_changes(point, text);
        add_conditions(point, text);
    }
    if (point->has_change && !klab_is_ceiling(point->key.case_name))
        add_caveats(point, text);
    klab_text_add_printable(note, text->str);
}

/* A key holds only a data file's base name. Its folder is in the command that made the run, quoted for a shell. */
static void add_full_pair(const char *pair, const char *ran, GString *params) {
    const char *value = strchrnul(pair, '=');
    KLAB_LOCAL_TEXT(ending);
    KLAB_LOCAL_TEXT(folder);
    g_string_append_printf(ending, "/%s", value + (*value != '\0'));
    klab_unescape(ending->str);
    for (const char *end = ran; folder->len == 0 && (end = strstr(end, ending->str)); end++) {
        const char *start = end;
        while (start > ran && !strchr("=,", start[-1]))
            start--;
        const size_t length = (size_t)(end - start);
        const char after = end[strlen(ending->str)];
        const bool is_quoted = after == '\'' || after == ',';
        if (start > ran && strchr(" ,'", after) && !memchr(start, is_quoted ? '\'' : ' ', length))
            g_string_append_len(folder, start, length + 1);
    }
    g_string_append_printf(params, "%s%.*s", params->len ? " " : "", (int)(value - pair) + (*value != '\0'), pair);
    klab_text_add_escaped(params, folder->str);
    g_string_append(params, value + (*value != '\0'));
}

/* Each use of `flag` in the commands that made the run. */
static void add_flags_of(const char *ran, const char *flag, GString *command) {
    for (const char *at = ran; (at = strstr(at, flag)) && at[strlen(flag)]; at++) {
        const char *value = at + strlen(flag) + 1;
        value += *value == '\'';
        const size_t length = strspn(value, "abcdefghijklmnopqrstuvwxyz0123456789,.^+-");
        if (at == ran || !strchr(" '", at[-1]) || !strchr(" =", at[strlen(flag)]) || length == 0)
            continue;
        KLAB_LOCAL_TEXT(word);
        g_string_append_len(word, value, length);
        g_string_append_printf(command, " %s ", flag);
        klab_text_add_shell_word(command, word->str);
    }
}

static void add_program(const klab_side *side, const char *ran, const char *program, GString *command) {
    KLAB_LOCAL_TEXT(name);
    g_string_append_len(name, ran, strcspn(ran, " "));
    const char *executable = klab_json_text(side->pairing, "executable");
    const bool is_other = name->len && *ran != '\'' && strcmp(name->str, klab_base_name(program)) != 0;
    const bool is_program = *executable && klab_file_kind_of(executable) == KLAB_OTHER_FILE;
    const char *directory = klab_json_text(side->pairing, "directory");
    g_autofree char *from_anywhere = *directory && strchr(program, '/') ? g_canonicalize_filename(program, NULL) : NULL;
    if (*directory) {
        g_string_append(command, "env -C ");
        klab_text_add_shell_word(command, directory);
        g_string_append(command, " ");
    }
    program = from_anywhere ? from_anywhere : program;
    klab_text_add_shell_word(command, is_program ? executable : is_other ? name->str : program);
}

void klab_point_rerun(const klab_verdicts *comparison, const klab_compared *point, const char *program,
                      GString *command) {
    if (point->verdict != KLAB_VERDICT_FAILED && point->verdict != KLAB_VERDICT_SLOWER)
        return;
    if (strcmp(point->key.variant, "peer-torch") == 0) /* A script adds these rows: no executable has the variant. */
        return;
    if (klab_row_is_imported(&point->sides[KLAB_NEW]->run->results, point->sides[KLAB_NEW]->row))
        return;
    const json_t *manifest = point->sides[KLAB_NEW]->run->manifest;
    const json_t *resumed = json_object_get(manifest, "resumed_by");
    KLAB_LOCAL_TEXT(ran);
    g_string_append(ran, klab_json_text(manifest, "command"));
    for (size_t i = 0; i < json_array_size(resumed); i++)
        if (json_is_string(json_array_get(resumed, i)))
            g_string_append_printf(ran, " %s", json_string_value(json_array_get(resumed, i)));

    KLAB_LOCAL_WORDS(pairs);
    KLAB_LOCAL_TEXT(params);
    KLAB_LOCAL_TEXT(text);
    klab_key key = point->key;
    if (*key.params)
        klab_words_split(pairs, key.params, ' ');
    for (size_t i = 0; i < pairs->len; i++)
        add_full_pair(klab_word(pairs, i), ran->str, params);
    key.params = params->str;
    add_program(&comparison->sides[KLAB_NEW], ran->str, program, text);
    KLAB_LOCAL_WORDS(files);
    KLAB_LOCAL_WORDS(flags);
    const klab_origin origin = {files, flags};
    klab_manifest_add_module_words(manifest, "files", files);
    klab_manifest_add_module_words(manifest, "flags", flags);
    g_string_append(text, " run");
    klab_origin_add_files(&origin, text);
    klab_key_add_selection(key, text);
    add_flags_of(ran->str, "--suite", text); /* Even with every axis given, a case needs its suite. */
    add_flags_of(ran->str, "--inputs", text);
    if (klab_is_on_gpu(point))
        add_flags_of(ran->str, "--timer", text);
    if (klab_manifest_seed(manifest) != KLAB_UNRECORDED_SEED)
        g_string_append_printf(text, " --seed %" PRIu64, klab_manifest_seed(manifest));
    klab_origin_add_flags(&origin, text);
    klab_text_add_printable(command, text->str);
}
