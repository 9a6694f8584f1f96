#include "harness/report/chooser.h"

#include "harness/results/names.h"
#include "harness/sweep/key.h"

enum { LONGEST_NAME = 120 };

klab_chooser klab_chooser_for(const klab_table *results, klab_figures *figures) {
    return (klab_chooser){results, figures, klab_name_set_new(), klab_name_set_new(), klab_rows_new()};
}

void klab_chooser_free(klab_chooser *c) {
    g_hash_table_unref(c->names);
    g_hash_table_unref(c->kinds);
    g_array_unref(c->family);
}

static const char *cell(const klab_chooser *c, size_t row, const char *column) {
    return klab_table_text(c->results, row, column);
}

/* Counts one more use of `key`. */
static size_t count_use(GHashTable *counts, const char *key) {
    const size_t uses = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, key)) + 1;
    g_hash_table_insert(counts, g_strdup(key), GSIZE_TO_POINTER(uses));
    return uses;
}

void klab_chooser_set_family(klab_chooser *c, const GArray *rows_of_case) {
    g_autoptr(GPtrArray) variants = KLAB_GROUP_BY(c->results, rows_of_case, "variant");
    g_array_set_size(c->family, 0);
    for (size_t i = 0; i < variants->len; i++)
        klab_rows_add(c->family, klab_row_at(variants->pdata[i], 0));
}

/* Lower case only, since some file systems ignore case. A name has no '.', so the count after one is unambiguous. */
static void name_figure(klab_chooser *c, klab_figure *figure) {
    KLAB_LOCAL_TEXT(words);
    const bool is_of_case = !klab_is_ceiling(cell(c, figure->row, "case"));
    g_string_append_printf(words, "%s %s %s %s %s", figure->script, is_of_case ? cell(c, figure->row, "case") : "",
                           cell(c, figure->row, "backend"), is_of_case ? cell(c, figure->row, "cache") : "",
                           figure->detail ? cell(c, figure->row, figure->detail) : "");
    if (figure->along)
        g_string_append_printf(words, " %s %s", figure->along, figure->others);
    bool in_gap = false;
    for (const char *at = words->str; *at && figure->name->len < LONGEST_NAME; at++) {
        const int letter = *at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at;
        const bool is_safe = (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9') || letter == '_';
        if (is_safe)
            g_string_append_printf(figure->name, "%s%c", in_gap ? "-" : "", letter);
        in_gap = !is_safe;
    }
    const size_t uses = count_use(c->names, figure->name->str);
    if (uses > 1)
        g_string_append_printf(figure->name, ".%zu", uses);
}

void klab_chooser_add(klab_chooser *c, klab_figure wanted, GArray *rows) {
    const size_t row = klab_row_at(rows, 0);
    g_autofree char *kind = g_strjoin("\n", wanted.script, cell(c, row, "case"), cell(c, row, "backend"),
                                      cell(c, row, "cache"), cell(c, row, "device"), NULL);
    if (count_use(c->kinds, kind) > KLAB_MOST_OF_A_KIND && !c->figures->wants_all) {
        c->figures->left_out++;
        return;
    }
    klab_figure *figure = g_memdup2(&wanted, sizeof wanted);
    g_ptr_array_add(c->figures->all, figure);
    figure->name = g_string_new(NULL);
    figure->svg = g_string_new(NULL);
    figure->along = g_strdup(wanted.along);
    figure->others = g_strdup(wanted.others);
    figure->table = c->results;
    figure->row = row;
    figure->rows = g_array_copy(rows);
    figure->family = g_array_copy(c->family);
    name_figure(c, figure);
}

void klab_chooser_add_pages(klab_chooser *c, klab_figure wanted, const GPtrArray *problems, size_t per_page) {
    for (size_t first = 0; first < problems->len; first += per_page) {
        g_autoptr(GArray) page = klab_rows_new();
        for (size_t i = first; i < problems->len && i < first + per_page; i++)
            klab_rows_add_all(page, problems->pdata[i]);
        klab_chooser_add(c, wanted, page);
    }
}

void klab_figures_free(klab_figures *figures) {
    for (size_t i = 0; i < figures->all->len; i++) {
        klab_figure *figure = figures->all->pdata[i];
        klab_text_free(&figure->name);
        klab_text_free(&figure->svg);
        g_free(figure->along);
        g_free(figure->others);
        g_array_unref(figure->rows);
        g_array_unref(figure->family);
        g_free(figure);
    }
    g_ptr_array_unref(figures->all);
}
