/* What a case's table says. */
#include <string.h>

#include "harness/report/pairs.h"
#include "harness/report/terminal.h"
#include "harness/results/rows.h"

typedef struct builder {
    const klab_table *results;
    klab_case_table *table;
    GString *cells[KLAB_CELL_COUNT]; /* Of the line in hand. */
} builder;

static void end_line(builder *b) {
    for (size_t i = 0; i < KLAB_CELL_COUNT; i++) {
        klab_words_add(b->table->cells, b->cells[i]->str);
        g_string_truncate(b->cells[i], 0);
    }
}

static klab_name_map *params_of(const builder *b, const GArray *problem) {
    return klab_pairs_read(klab_table_text(b->results, klab_row_at(problem, 0), "params"));
}

/* The pairs that all the problems have. */
static klab_name_map *find_shared_params(const builder *b, const GPtrArray *problems) {
    g_autoptr(klab_name_map) first = params_of(b, problems->pdata[0]);
    g_autoptr(GHashTable) varied = klab_name_set_new();
    for (size_t i = 1; i < problems->len; i++) {
        g_autoptr(klab_name_map) params = params_of(b, problems->pdata[i]);
        for (size_t j = 0; j < first->names->len; j++)
            if (strcmp(klab_name_map_at(first, j), klab_pairs_text(params, klab_word(first->names, j))) != 0)
                klab_name_set_add(varied, klab_word(first->names, j));
    }
    klab_name_map *shared = klab_name_map_new(g_free);
    for (size_t i = 0; i < first->names->len; i++)
        if (!g_hash_table_contains(varied, klab_word(first->names, i)))
            klab_name_map_put(shared, klab_word(first->names, i), g_strdup(klab_name_map_at(first, i)));
    return shared;
}

static void set_heading(const builder *b, const klab_name_map *shared) {
    const klab_key key = klab_key_of_row(b->results, b->table->first);
    g_string_append(b->table->heading, key.case_name);
    for (size_t i = 0; i < shared->names->len; i++)
        klab_add_pair(b->table->heading, shared, klab_word(shared->names, i));
    if (strcmp(key.cache, "hot") == 0)
        klab_add_word(b->table->heading, "(hot)");
}

/* "torch" if that peer is the fastest wherever there is one, and otherwise "peer". */
static const char *name_peer(const builder *b, const GPtrArray *problems) {
    const char *name = NULL;
    for (size_t i = 0; i < problems->len; i++) {
        const ptrdiff_t peer = klab_headline_of(b->results, problems->pdata[i]).peer;
        if (peer == KLAB_NO_ROW)
            continue;
        const char *own = klab_table_text(b->results, (size_t)peer, "variant") + strlen("peer-");
        name = !name || strcmp(name, own) == 0 ? own : "peer";
    }
    return name ? name : "peer";
}

static void add_titles(builder *b, const GPtrArray *problems) {
    g_string_append(b->cells[KLAB_CELL_PROBLEM], "problem");
    g_string_append(b->cells[KLAB_CELL_VARIANT], b->table->detail == KLAB_EACH_PROBLEM ? "best" : "variant");
    g_string_append(b->cells[KLAB_CELL_TIME], "time");
    g_string_append(b->cells[KLAB_CELL_BASELINE], "vs base");
    g_string_append_printf(b->cells[KLAB_CELL_PEER], "vs %s", name_peer(b, problems));
    g_string_append_printf(b->cells[KLAB_CELL_ITEMS], "%s/s", klab_table_text(b->results, b->table->first, "item"));
    g_string_append(b->cells[KLAB_CELL_BYTES], "GB/s");
    g_string_append(b->cells[KLAB_CELL_FLOPS], "flop/s");
    g_string_append(b->cells[KLAB_CELL_JOULES], "energy");
    g_string_append(b->cells[KLAB_CELL_WATTS], "power");
    g_string_append(b->cells[KLAB_CELL_SHARE], "of limit");
    end_line(b);
}

/* A ratio is as weak as the other time in it. Where that time has no line to carry its flags, the ratio gets them. */
static void add_ratio(builder *b, klab_cell column, size_t row, ptrdiff_t other) {
    klab_add_speed_up(b->cells[column], klab_speed_up(b->results, (ptrdiff_t)row, other));
    if (b->table->detail == KLAB_EACH_PROBLEM && other != (ptrdiff_t)row)
        klab_add_time_flags(b->cells[column + 1], b->results, other);
}

static void add_figures(builder *b, size_t row, klab_headline problem) {
    const klab_table *results = b->results;
    klab_add_time(b->cells[KLAB_CELL_TIME], klab_table_number(results, row, "median_ns"));
    klab_add_time_flags(b->cells[KLAB_CELL_TIME_FLAGS], results, (ptrdiff_t)row);
    add_ratio(b, KLAB_CELL_BASELINE, row, problem.baseline);
    add_ratio(b, KLAB_CELL_PEER, row, problem.peer);
    klab_add_prefixed(b->cells[KLAB_CELL_ITEMS], klab_per_second(results, row, "items"));
    klab_add_gigabytes(b->cells[KLAB_CELL_BYTES], klab_per_second(results, row, "bytes"));
    klab_add_prefixed(b->cells[KLAB_CELL_FLOPS], klab_per_second(results, row, "flops"));
    klab_add_energy(b->cells[KLAB_CELL_JOULES], klab_table_number(results, row, "joules"));
    if (klab_table_number(results, row, "watts") > 0)
        g_string_append_printf(b->cells[KLAB_CELL_WATTS], "%.0f W", klab_table_number(results, row, "watts"));
    klab_add_share(b->cells[KLAB_CELL_SHARE], results, row);
    klab_add_share_flags(b->cells[KLAB_CELL_SHARE_FLAGS], results, (ptrdiff_t)row);
}

/* One line stands for all of `rows`. It shows the best of them, and must not hide that others failed. */
static void add_line(builder *b, const GArray *rows, klab_headline problem, bool has_rivals) {
    const klab_headline line = klab_headline_of(b->results, rows);
    GString *name = b->cells[KLAB_CELL_VARIANT];
    if (line.best != KLAB_NO_ROW) {
        g_autoptr(GArray) failed = klab_rows_where(b->results, rows, klab_row_has_failed);
        const bool is_fastest = has_rivals && line.best == problem.best;
        klab_add_point_name(name, b->results, (size_t)line.best);
        if (failed->len)
            g_string_append_printf(name, " (%u other%s failed)", failed->len, failed->len == 1 ? "" : "s");
        g_string_append(name, is_fastest ? " *" : "");
        b->table->marks_fastest |= is_fastest;
        add_figures(b, (size_t)line.best, problem);
    } else if (b->table->detail == KLAB_EACH_POINT && rows->len == 1) {
        klab_add_point_name(name, b->results, line.first);
    } else {
        if (b->table->detail != KLAB_EACH_PROBLEM)
            g_string_append(name, klab_table_text(b->results, line.first, "variant"));
        g_string_append_printf(name, "%s(%s)", name->len ? " " : "", klab_grade_name(line.worst));
    }
    end_line(b);
}

static void add_problem(builder *b, const GArray *rows, const klab_name_map *shared) {
    static const char *const TELLS_LINES_APART[][4] = {[KLAB_EACH_POINT] = {"variant", "block", "knobs"},
                                                       [KLAB_EACH_VARIANT] = {"variant"},
                                                       [KLAB_EACH_PROBLEM] = {0}};
    g_autoptr(klab_name_map) params = params_of(b, rows);
    for (size_t i = 0; i < params->names->len; i++)
        if (!klab_name_map_has(shared, klab_word(params->names, i)))
            klab_add_pair(b->cells[KLAB_CELL_PROBLEM], params, klab_word(params->names, i));
    const klab_headline problem = klab_headline_of(b->results, rows);
    g_autoptr(GPtrArray) lines = klab_group_rows(b->results, rows, TELLS_LINES_APART[b->table->detail]);
    for (size_t i = 0; i < lines->len; i++)
        add_line(b, lines->pdata[i], problem, lines->len > 1);
}

klab_case_table *klab_case_table_new(const klab_table *results, const GArray *rows, klab_detail detail) {
    const klab_case_table empty = {klab_row_at(rows, 0), g_string_new(NULL), klab_words_new(), detail, false};
    builder b = {.results = results, .table = g_memdup2(&empty, sizeof empty)};
    for (size_t i = 0; i < KLAB_CELL_COUNT; i++)
        b.cells[i] = g_string_new(NULL);
    g_autoptr(GPtrArray) problems = KLAB_GROUP_BY(results, rows, "params");
    g_autoptr(klab_name_map) shared = find_shared_params(&b, problems);
    set_heading(&b, shared);
    add_titles(&b, problems);
    for (size_t i = 0; i < problems->len; i++)
        add_problem(&b, problems->pdata[i], shared);
    for (size_t i = 0; i < KLAB_CELL_COUNT; i++)
        klab_text_free(&b.cells[i]);
    return b.table;
}

void klab_case_table_free(void *table) {
    klab_case_table *t = table;
    klab_text_free(&t->heading);
    g_ptr_array_unref(t->cells);
    g_free(t);
}

bool klab_case_table_uses(const klab_case_table *table, klab_cell column) {
    for (size_t i = KLAB_CELL_COUNT + column; i < table->cells->len; i += KLAB_CELL_COUNT)
        if (*klab_word(table->cells, i))
            return true;
    return false;
}
