/* Fitting a case's table to the terminal's width. No figure is ever cut. */
#include <string.h>

#include "base/io/columns.h"
#include "harness/report/terminal.h"

typedef enum rates { ALL_RATES, BYTES_AND_FLOPS, NO_RATES } rates;

/* What goes on a line of its own, above the figures. */
typedef enum lifted {
    NOTHING,
    PROBLEMS,
    PROBLEMS_AND_LONG_NAMES, /* A variant's name too, if the figures leave no room for it. */
    PROBLEMS_WITH_NAMES,     /* Both on one line. */
} lifted;

typedef struct form {
    rates rates;
    lifted lifted;
} form;

/* In the order of preference. A small run keeps its figures, and a large one keeps to a line a problem if it can. */
enum { FORM_COUNT = 5 };
static const form SMALL_FORMS[FORM_COUNT] = {{ALL_RATES, NOTHING},
                                             {BYTES_AND_FLOPS, NOTHING},
                                             {ALL_RATES, PROBLEMS},
                                             {BYTES_AND_FLOPS, PROBLEMS},
                                             {BYTES_AND_FLOPS, PROBLEMS_AND_LONG_NAMES}};
static const form LARGE_FORMS[FORM_COUNT] = {{ALL_RATES, NOTHING},
                                             {BYTES_AND_FLOPS, NOTHING},
                                             {NO_RATES, NOTHING},
                                             {BYTES_AND_FLOPS, PROBLEMS_WITH_NAMES},
                                             {NO_RATES, PROBLEMS_WITH_NAMES}};

typedef struct layout {
    const klab_case_table *table;
    form form;
    bool spells_flags;
    size_t longest_name; /* A longer one is lifted. */
} layout;

static size_t width_of(const char *text) {
    KLAB_LOCAL_TEXT(printable);
    klab_text_add_printable(printable, text);
    return (size_t)g_utf8_strlen(printable->str, -1);
}

static const char *cell_at(const layout *l, size_t line, klab_cell column) {
    return klab_word(l->table->cells, line * KLAB_CELL_COUNT + column);
}

/* Where a case counts neither bytes nor flops, its items stand in for them. */
static bool shows_items(const layout *l) {
    const bool has_flops = klab_case_table_uses(l->table, KLAB_CELL_FLOPS);
    if (has_flops && strcmp(cell_at(l, 0, KLAB_CELL_ITEMS), cell_at(l, 0, KLAB_CELL_FLOPS)) == 0)
        return false; /* Its items are flops. */
    return l->form.rates == ALL_RATES || !(has_flops || klab_case_table_uses(l->table, KLAB_CELL_BYTES));
}

static bool shows(const layout *l, klab_cell column) {
    const bool is_rate = column == KLAB_CELL_ITEMS || column == KLAB_CELL_BYTES || column == KLAB_CELL_FLOPS;
    if ((is_rate && l->form.rates == NO_RATES) || (column == KLAB_CELL_ITEMS && !shows_items(l)) ||
        (column == KLAB_CELL_VARIANT && l->form.lifted == PROBLEMS_WITH_NAMES))
        return false;
    return klab_case_table_uses(l->table, column);
}

static bool lifts_name(const layout *l, size_t line) {
    return line > 0 && width_of(cell_at(l, line, KLAB_CELL_VARIANT)) > l->longest_name;
}

static char *initials_of(const char *flags) {
    GString *letters = g_string_new(NULL);
    for (const char *at = flags; *at; at++)
        if (at == flags || at[-1] == ' ')
            g_string_append_len(letters, at, 1);
    return g_string_free(letters, false);
}

/* A lifted problem leaves its column empty, which indents the variants under it. */
static char *shown_cell(const layout *l, size_t line, klab_cell column) {
    if ((column == KLAB_CELL_PROBLEM && l->form.lifted != NOTHING) ||
        (column == KLAB_CELL_VARIANT && lifts_name(l, line)))
        return g_strdup("");
    const char *cell = cell_at(l, line, column);
    return klab_cell_holds_flags(column) && !l->spells_flags ? initials_of(cell) : g_strdup(cell);
}

/* Gives a line of text for each line of the table, without what is lifted, and returns the width of the longest. */
static size_t align(const layout *l, GPtrArray *lines) {
    klab_cell columns[KLAB_CELL_COUNT];
    KLAB_LOCAL_TEXT(alignments);
    for (klab_cell column = 0; column < KLAB_CELL_COUNT; column++) {
        if (!shows(l, column))
            continue;
        columns[alignments->len] = column;
        g_string_append(alignments, column <= KLAB_CELL_VARIANT || klab_cell_holds_flags(column) ? "l" : "r");
    }
    KLAB_LOCAL_WORDS(grid);
    KLAB_LOCAL_TEXT(text);
    for (size_t line = 0; line < l->table->cells->len / KLAB_CELL_COUNT; line++)
        for (size_t i = 0; i < alignments->len; i++)
            g_ptr_array_add(grid, shown_cell(l, line, columns[i]));
    klab_columns_format(grid, alignments->str, text);
    g_ptr_array_set_size(lines, 0);
    klab_words_split(lines, text->str, '\n');
    g_ptr_array_set_size(lines, (int)lines->len - 1);
    size_t widest = 0;
    for (size_t i = 0; i < lines->len; i++)
        widest = MAX(widest, width_of(klab_word(lines, i)));
    return widest;
}

bool klab_case_table_fits(const klab_case_table *table, size_t width) {
    KLAB_LOCAL_WORDS(lines);
    return align(&(layout){table, {ALL_RATES, NOTHING}, true, SIZE_MAX}, lines) <= width;
}

static void add_line(GString *text, int indent, const char *words) {
    if (*words == '\0')
        return;
    g_string_append_printf(text, "%*s", indent, "");
    klab_text_add_printable(text, words);
    g_string_append(text, "\n");
}

/* With every name lifted, their column is as wide as its title. Names may have that, and whatever is then to spare. */
static size_t room_for_names(layout l, size_t width) {
    KLAB_LOCAL_WORDS(lines);
    l.longest_name = 0;
    const size_t least = align(&l, lines);
    return width_of(cell_at(&l, 0, KLAB_CELL_VARIANT)) + (width > least ? width - least : 0);
}

static void add_lifted(const layout *l, size_t line, int name_indent, GString *text) {
    const char *problem = cell_at(l, line, KLAB_CELL_PROBLEM), *name = cell_at(l, line, KLAB_CELL_VARIANT);
    if (l->form.lifted == PROBLEMS_WITH_NAMES) {
        g_autofree char *both = g_strconcat(problem, *problem ? "  " : "", name, NULL);
        add_line(text, 2, both);
    } else if (l->form.lifted != NOTHING) {
        add_line(text, 2, problem);
        add_line(text, name_indent, lifts_name(l, line) ? name : "");
    }
}

void klab_case_table_format(const klab_case_table *table, size_t width, bool spells_flags, GString *text) {
    KLAB_LOCAL_WORDS(lines);
    layout l = {.table = table, .spells_flags = spells_flags, .longest_name = SIZE_MAX};
    for (size_t i = 0; i < FORM_COUNT; i++) {
        l.form = table->detail == KLAB_EACH_PROBLEM ? LARGE_FORMS[i] : SMALL_FORMS[i];
        if (l.form.lifted == PROBLEMS_AND_LONG_NAMES)
            l.longest_name = room_for_names(l, width);
        if (align(&l, lines) <= width)
            break;
    }
    const int name_indent = shows(&l, KLAB_CELL_PROBLEM) ? 4 : 2;
    add_line(text, 0, table->heading->str);
    for (size_t line = 0; line < lines->len; line++) {
        if (line > 0)
            add_lifted(&l, line, name_indent, text);
        add_line(text, 0, klab_word(lines, line));
    }
}
