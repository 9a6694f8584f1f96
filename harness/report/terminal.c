#include "harness/report/terminal.h"
#include "harness/report/duration.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/device/numbers.h"
#include "harness/report/pairs.h"
#include "harness/results/rows.h"

/* A run is small while its tables have at most this many lines of figures: about a tall terminal's height. */
enum { MOST_LINES = 60, WIDTH_OF_A_LOG = 120 };

static const char *const FLAG_MEANINGS[][2] = {
    {"not-converged", "the median is not known to 0.5%"},
    {"ungated", "the time includes the host's delay in launching"},
    {"throttled", "power or heat held the clock down"},
    {"shared-gpu", "another process was using the GPU"},
    {"profiled", "a profiler or a sanitizer was attached"},
    {"faster-on-repeats", "the time is that on new inputs"},
    {"cupti-timed", "the time lacks the microseconds that events add to the other rows"},
    {"over-limit", "faster than the measured ceilings allow"},
};

typedef struct printer {
    const klab_table *results;
    size_t width;
    klab_detail detail;
    GPtrArray *tables;   /* Of klab_case_table. */
    GPtrArray *ceilings; /* Lists of rows, for those that have no table. */
    bool spells_flags;
    klab_name_map *flags; /* Those that were shown. */
    GString *text;
} printer;

/* Standard error counts too, since the tables go there when standard output holds Google Benchmark's format. */
static size_t find_width(void) {
    const char *columns = g_getenv("COLUMNS");
    guint64 given = 0;
    if (columns && g_ascii_string_to_unsigned(columns, 10, 1, G_MAXINT, &given, NULL))
        return given;
    struct winsize window;
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++)
        if (ioctl(stream, TIOCGWINSZ, &window) == 0 && window.ws_col > 0)
            return window.ws_col;
    return WIDTH_OF_A_LOG;
}

static bool is_of_a_ceiling(const klab_table *results, size_t row) {
    return klab_is_ceiling(klab_table_text(results, row, "case"));
}

static klab_detail choose_detail(const klab_table *results, const GArray *rows) {
    if (rows->len <= MOST_LINES)
        return KLAB_EACH_POINT;
    g_autoptr(GPtrArray) problems = KLAB_GROUP_BY(results, rows, "case", "backend", "cache", "params");
    g_autoptr(GPtrArray) variants = KLAB_GROUP_BY(results, rows, "case", "backend", "cache", "params", "variant");
    return variants->len <= MOST_LINES || problems->len == 1 ? KLAB_EACH_VARIANT : KLAB_EACH_PROBLEM;
}

/* Joins the pieces with spaces, and breaks the line between two where it would be too long. */
static void add_wrapped(const printer *p, const GPtrArray *pieces) {
    size_t used = 0;
    for (size_t i = 0; i < pieces->len; i++) {
        const size_t length = strlen(klab_word(pieces, i));
        const bool breaks = i > 0 && used + 1 + length > p->width;
        g_string_append(p->text, breaks ? "\n  " : i > 0 ? " " : "");
        klab_text_add_printable(p->text, klab_word(pieces, i));
        used = (breaks ? 2 : used + (i > 0)) + length;
    }
    g_string_append(p->text, pieces->len ? "\n" : "");
}

static void add_sentence(const printer *p, const char *sentence) {
    KLAB_LOCAL_WORDS(words);
    klab_words_split(words, sentence, ' ');
    add_wrapped(p, words);
}

static void note_flags(const printer *p, const char *cell) {
    KLAB_LOCAL_WORDS(flags);
    if (*cell)
        klab_words_split(flags, cell, ' ');
    for (size_t i = 0; i < flags->len; i++)
        klab_name_map_put(p->flags, klab_word(flags, i), NULL);
}

/* "copy 4210 GB/s (throttled)": the highest rate of the ceiling's rows. For the launch, their shortest sample. */
static void describe_ceiling(const printer *p, const GArray *rows, GString *text) {
    const klab_headline all = klab_headline_of(p->results, rows);
    ptrdiff_t best = KLAB_NO_ROW;
    double rate = 0, shortest_ns = NAN;
    for (size_t i = 0; i < rows->len; i++) {
        const double own = klab_per_second(p->results, klab_row_at(rows, i), "items");
        best = own > rate ? (ptrdiff_t)klab_row_at(rows, i) : best;
        rate = fmax(rate, own);
        shortest_ns = fmin(shortest_ns, klab_table_number(p->results, klab_row_at(rows, i), "min_ns"));
    }
    const char *item = klab_table_text(p->results, all.first, "item");
    g_string_append(text, klab_table_text(p->results, all.first, "case") + strlen(KLAB_CEILING_PREFIX));
    g_string_append(text, best == KLAB_NO_ROW ? "" : " ");
    if (best != KLAB_NO_ROW && strcmp(item, "byte") == 0) {
        klab_add_gigabytes(text, rate);
        g_string_append(text, " GB/s");
    } else if (best != KLAB_NO_ROW && strcmp(item, "launch") == 0) {
        klab_add_duration(text, shortest_ns, 3);
    } else if (best != KLAB_NO_ROW) {
        klab_add_rate(text, rate, item);
    }
    KLAB_LOCAL_TEXT(doubts);
    klab_add_time_flags(doubts, p->results, best);
    if (best == KLAB_NO_ROW || all.worst >= KLAB_WRONG)
        klab_add_word(doubts, klab_grade_name(all.worst));
    if (doubts->len)
        g_string_append_printf(text, " (%s)", doubts->str);
}

static bool is_on(const printer *p, size_t row, const char *backend) {
    return strcmp(klab_table_text(p->results, row, "backend"), backend) == 0;
}

static void add_ceilings(const printer *p, const char *backend) {
    KLAB_LOCAL_WORDS(pieces);
    KLAB_LOCAL_TEXT(piece);
    for (size_t i = 0; i < p->ceilings->len; i++) {
        if (!is_on(p, klab_row_at(p->ceilings->pdata[i], 0), backend))
            continue;
        g_ptr_array_add(pieces, pieces->len ? g_strconcat(piece->str, ",", NULL) : g_strdup("Ceilings:"));
        g_string_truncate(piece, 0);
        describe_ceiling(p, p->ceilings->pdata[i], piece);
    }
    if (pieces->len)
        klab_words_add(pieces, piece->str);
    add_wrapped(p, pieces);
}

static void add_backend(const printer *p, const char *backend) {
    size_t first = 0;
    while (first < p->results->rows && !is_on(p, first, backend))
        first++;
    if (first == p->results->rows)
        return;
    klab_text_add_printable(p->text, klab_table_text(p->results, first, "device"));
    const bool uses_cupti = strcmp(klab_table_text(p->results, first, "timer"), "cupti") == 0 &&
                            !strstr(klab_table_text(p->results, first, "flags"), "cupti-timed");
    g_string_append_printf(p->text, " (%s%s)\n", backend, uses_cupti ? ", timed by CUPTI" : "");
    add_ceilings(p, backend);
    g_string_append(p->text, "\n");
    for (size_t i = 0; i < p->tables->len; i++) {
        const klab_case_table *table = p->tables->pdata[i];
        if (!is_on(p, table->first, backend))
            continue;
        klab_case_table_format(table, p->width, p->spells_flags, p->text);
        g_string_append(p->text, "\n");
        for (size_t cell = 0; cell < table->cells->len; cell++)
            if (klab_cell_holds_flags(cell % KLAB_CELL_COUNT))
                note_flags(p, klab_word(table->cells, cell));
    }
}

static void explain_flags(const printer *p) {
    for (size_t i = 0; i < p->flags->names->len; i++) {
        const char *flag = klab_word(p->flags->names, i);
        KLAB_LOCAL_TEXT(line);
        if (!p->spells_flags)
            g_string_append_printf(line, "%c = ", *flag);
        g_string_append(line, flag);
        for (size_t j = 0; j < KLAB_LENGTH(FLAG_MEANINGS); j++)
            if (strcmp(flag, FLAG_MEANINGS[j][0]) == 0)
                g_string_append_printf(line, ": %s.", FLAG_MEANINGS[j][1]);
        add_sentence(p, line->str);
    }
}

static void add_legend(const printer *p) {
    bool marks_fastest = false, has_ratio = false, has_peer = false;
    for (size_t i = 0; i < p->tables->len; i++) {
        const klab_case_table *table = p->tables->pdata[i];
        marks_fastest |= table->marks_fastest;
        has_peer |= klab_case_table_uses(table, KLAB_CELL_PEER);
        has_ratio |= has_peer || klab_case_table_uses(table, KLAB_CELL_BASELINE);
    }
    KLAB_LOCAL_TEXT(legend);
    if (p->detail == KLAB_EACH_VARIANT)
        klab_add_word(legend, "Each variant is at its best shape and knobs.");
    if (p->detail == KLAB_EACH_PROBLEM)
        klab_add_word(legend, "Each problem is at its best point. A smaller run, or the report, shows every variant.");
    if (marks_fastest)
        klab_add_word(legend, has_peer ? "* is the fastest, peers aside." : "* is the fastest.");
    if (has_ratio)
        klab_add_word(legend, "A ratio over 1x means faster.");
    if (legend->len)
        add_sentence(p, legend->str);
    explain_flags(p);
}

void klab_terminal_tables(const klab_table *results, GString *text) {
    g_autoptr(GArray) of_ceilings = klab_rows_where(results, NULL, is_of_a_ceiling);
    g_autoptr(GArray) tabled = klab_rows_new();
    const bool has_only_ceilings = of_ceilings->len == results->rows; /* Then they are the cases. */
    for (size_t row = 0; row < results->rows; row++)
        if (has_only_ceilings || !is_of_a_ceiling(results, row))
            klab_rows_add(tabled, row);
    if (has_only_ceilings)
        g_array_set_size(of_ceilings, 0);

    g_autoptr(GPtrArray) ceilings = KLAB_GROUP_BY(results, of_ceilings, "case", "backend");
    g_autoptr(GPtrArray) cases = KLAB_GROUP_BY(results, tabled, "case", "backend", "cache");
    g_autoptr(GPtrArray) tables = g_ptr_array_new_with_free_func(klab_case_table_free);
    g_autoptr(klab_name_map) flags = klab_name_map_new(NULL);
    printer p = {results, find_width(), choose_detail(results, tabled), tables, ceilings, true, flags, text};
    for (size_t i = 0; i < cases->len; i++) {
        g_ptr_array_add(tables, klab_case_table_new(results, cases->pdata[i], p.detail));
        p.spells_flags = p.spells_flags && klab_case_table_fits(tables->pdata[i], p.width);
    }
    add_backend(&p, "cuda");
    add_backend(&p, "cpu");
    add_legend(&p);
}
