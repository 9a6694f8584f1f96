#include "apps/drift/tables/rows.h"

#include <math.h>

#include "apps/drift/tables/bulk.h"
#include "apps/drift/tables/columns.h"
#include "apps/drift/tables/decimal.h"
#include "apps/drift/tables/totals.h"
#include "base/device/numbers.h"

enum { SHOWN_BYTES = 40, SAMPLE_ROWS = 1000, MOST_TOTALS = 6, PIECE_BYTES = 1 << 16 };

typedef enum flaw { NO_FLAW, OPEN_QUOTE, FIELD_COUNT, NO_NUMBER, NO_FRAME, OTHER_MARK } flaw;

typedef struct parsed_row {
    klab_smlm_row row;
    size_t next; /* The start of the row after it. */
    size_t fields;
    char mark;
    uint64_t labels; /* A bit for each column that says "Total" or the like. */
    flaw flaw;
    int role; /* Of the flawed field. */
    klab_field field[KLAB_SMLM_ROLES];
} parsed_row;

/* Empty fields beyond the header's come from a separator at the end of each line. */
static flaw split_row(const klab_smlm_table *table, parsed_row *parsed) {
    const klab_smlm_layout *layout = &table->layout;
    klab_row row = klab_row_at(table, parsed->row.start);
    size_t count = 0;
    bool has_extra = false;
    parsed->labels = 0;
    for (; !row.has_ended; count++) {
        const klab_field field = klab_next_field(&row);
        parsed->labels |= (uint64_t)klab_names_total(field) << count % 64;
        has_extra |= count >= layout->names->len && field.begin < field.end;
        for (int role = 0; role < KLAB_SMLM_ROLES; role++)
            if (layout->column[role] == (ptrdiff_t)count)
                parsed->field[role] = field;
    }
    parsed->fields = count;
    parsed->next = (size_t)(row.at - table->text->str);
    return row.has_open_quote ? OPEN_QUOTE : has_extra || count < layout->names->len ? FIELD_COUNT : NO_FLAW;
}

/* Two decimal marks in one table mean that one of them groups thousands. */
static flaw parse_field(parsed_row *parsed, int role) {
    klab_decimal number;
    parsed->role = role;
    if (!klab_decimal_parse(parsed->field[role], &number))
        return NO_NUMBER;
    const double value = parsed->row.value[role] = number.value;
    if (role == KLAB_SMLM_FRAME)
        return klab_is_frame(value) ? NO_FLAW : NO_FRAME;
    if (number.mark && parsed->mark && number.mark != parsed->mark)
        return OTHER_MARK;
    parsed->mark = number.mark ? number.mark : parsed->mark;
    return NO_FLAW;
}

static void parse_row(const klab_smlm_table *table, size_t start, parsed_row *parsed) {
    parsed->row = (klab_smlm_row){start, {NAN, NAN, NAN, NAN}};
    parsed->mark = table->decimal_mark;
    parsed->flaw = split_row(table, parsed);
    for (int role = 0; role < KLAB_SMLM_ROLES && parsed->flaw == NO_FLAW; role++)
        if (table->layout.column[role] >= 0)
            parsed->flaw = parse_field(parsed, role);
}

static size_t line_number(const klab_smlm_table *table, size_t start) {
    size_t line = 1;
    const char *end = table->text->str + start;
    for (const char *at = table->text->str; at < end; at = klab_after_line(at, end))
        line++;
    return line;
}

static void describe_field(const klab_smlm_table *table, const parsed_row *parsed, GString *cause) {
    const klab_field field = parsed->field[parsed->role];
    KLAB_LOCAL_TEXT(shown);
    g_string_append_len(shown, field.begin, klab_min((size_t)(field.end - field.begin), SHOWN_BYTES));
    klab_describe_column(cause, &table->layout, table->layout.column[parsed->role]);
    g_string_append(cause, " is '");
    klab_text_add_printable(cause, shown->str);
    g_string_append_printf(cause, "', which %s",
                           parsed->flaw == NO_NUMBER  ? "is not a number"
                           : parsed->flaw == NO_FRAME ? "is not a frame number; --frame names another column"
                                                      : "has another decimal mark than the coordinates before it");
}

static klab_status refuse_row(const klab_smlm_table *table, const parsed_row *parsed) {
    const size_t start = parsed->row.start;
    KLAB_LOCAL_TEXT(cause);
    if (memchr(table->text->str + start, '\0', parsed->next - start))
        g_string_append(cause, "it has zero bytes, so the file is damaged or is not text");
    else if (parsed->flaw == OPEN_QUOTE)
        g_string_append(cause, "a quote is not closed");
    else if (parsed->flaw == FIELD_COUNT)
        g_string_append_printf(cause, "it has %zu field%s, but the table has %u columns", parsed->fields,
                               parsed->fields == 1 ? "" : "s", table->layout.names->len);
    else
        describe_field(table, parsed, cause);
    return KLAB_FAIL(KLAB_INVALID, "%s, line %zu: %s", table->name, line_number(table, start), cause->str);
}

/* Zeiss's Elyra ends a table with one zero byte and lines of settings. So a line of one field that is not the start of
 * a number ends the rows, provided that no row follows. A run of zero bytes is what a crash leaves. */
static bool starts_footer(const klab_smlm_table *table, const parsed_row *first) {
    const char *line = table->text->str + first->row.start;
    const bool is_lone_zero = !*line && klab_is_blank_line(line + 1, table->text->str + first->next);
    const bool is_words = *line && !strchr("0123456789+-.\" ", *line);
    if (first->fields != 1 || !(is_lone_zero || is_words))
        return false;
    parsed_row later = *first;
    while (later.next < table->text->len && later.fields < table->layout.names->len)
        parse_row(table, later.next, &later);
    return later.fields < table->layout.names->len;
}

/* Where the coordinates are all whole numbers, the other columns show the decimal mark. */
static char mark_of_other_columns(const klab_smlm_table *table, const klab_smlm_rows *rows) {
    for (size_t i = 0; i < klab_min(rows->count, SAMPLE_ROWS); i++) {
        for (klab_row row = klab_row_at(table, rows->at[i].start); !row.has_ended;) {
            klab_decimal number;
            if (klab_decimal_parse(klab_next_field(&row), &number) && number.mark)
                return number.mark;
        }
    }
    return '.';
}

/* A column that says "mean" in row after row names a method. */
static uint64_t usual_labels(const klab_smlm_table *table) {
    size_t counts[64] = {0};
    size_t rows = 0;
    parsed_row parsed = {.next = table->layout.first_row};
    for (; rows < SAMPLE_ROWS && parsed.next < table->text->len; rows++) {
        parse_row(table, parsed.next, &parsed);
        for (size_t column = 0; column < KLAB_LENGTH(counts); column++)
            counts[column] += parsed.labels >> column & 1;
    }
    uint64_t usual = 0;
    for (size_t column = 0; column < KLAB_LENGTH(counts); column++)
        usual |= (uint64_t)(counts[column] > MOST_TOTALS + rows / 10) << column;
    return usual;
}

static bool is_skipped(const klab_smlm_table *table, const parsed_row *parsed) {
    const char *line = table->text->str + parsed->row.start;
    return klab_is_blank_line(line, table->text->str + table->text->len) ||
           (parsed->flaw != NO_FLAW && klab_starts_comment(*line));
}

static size_t after_line(const klab_smlm_table *table, size_t place) {
    const char *text = table->text->str;
    return (size_t)(klab_after_line(text + place, text + table->text->len) - text);
}

/* Whole lines, which a thread parses ahead as far as they are ordinary rows. It cannot know whether the first lies
 * within quotes, so its rows count only if the row before them turns out to end at `begin`. */
typedef struct piece {
    size_t begin, end, parsed_end; /* In the text. */
    size_t lines;                  /* No more rows than this begin in the piece. */
    klab_smlm_row *rows;           /* Its part of the table's array. */
    size_t count;
    char mark; /* The table's, when it was parsed. */
} piece;

typedef struct reader {
    klab_smlm_table *table;
    klab_smlm_rows *rows;
    klab_tally tally;
    size_t next; /* The start of the next row. */
} reader;

/* Those that are not empty: each begins where a run of line ends stops. */
static size_t count_lines(const char *text, size_t begin, size_t end) {
    size_t lines = 1;
    for (size_t i = begin + 1; i < end; i++)
        lines += klab_ends_line(text[i - 1]) > klab_ends_line(text[i]);
    return lines;
}

static void parse_ahead(const klab_smlm_table *table, uint64_t usual, piece *one) {
    size_t count = 0;
    size_t next = one->begin;
    while (next < one->end) {
        parsed_row parsed;
        parse_row(table, next, &parsed);
        if (is_skipped(table, &parsed)) {
            next = after_line(table, next);
            continue;
        }
        if (parsed.flaw != NO_FLAW || (parsed.labels & ~usual) || parsed.mark != table->decimal_mark)
            break;
        one->rows[count++] = parsed.row;
        next = parsed.next;
    }
    one->count = count;
    one->parsed_end = next;
    one->mark = table->decimal_mark;
}

static bool counts_as_total(reader *in, const klab_smlm_row *row, uint64_t labels) {
    if (!klab_is_total(&in->tally, row, labels))
        return false;
    if (in->table->totals++ == 0)
        in->table->total_line = line_number(in->table, row->start);
    return true;
}

/* Takes what was parsed ahead, if it holds, and then the piece's other rows one by one. */
static klab_status read_piece(reader *in, const piece *one) {
    klab_smlm_table *table = in->table;
    klab_smlm_rows *rows = in->rows;
    if (one->count > 0 && one->begin == in->next && one->mark == table->decimal_mark) {
        for (size_t i = 0; i < one->count; i++)
            if (!counts_as_total(in, &one->rows[i], 0))
                rows->at[rows->count++] = one->rows[i];
        in->next = one->parsed_end;
    }
    while (in->next < one->end) {
        parsed_row parsed;
        parse_row(table, in->next, &parsed);
        in->next = parsed.next;
        if (is_skipped(table, &parsed)) {
            in->next = after_line(table, parsed.row.start);
        } else if (parsed.flaw != OPEN_QUOTE && counts_as_total(in, &parsed.row, parsed.labels)) {
            continue;
        } else if (parsed.flaw == NO_FLAW) {
            rows->at[rows->count++] = parsed.row;
            table->decimal_mark = parsed.mark;
        } else if (starts_footer(table, &parsed)) {
            in->next = table->text->len;
        } else {
            return refuse_row(table, &parsed);
        }
    }
    return klab_ok();
}

/* The first piece is read before the others are parsed, since it shows the decimal mark. */
static klab_status read_pieces(reader *in, piece *pieces, size_t count) {
#pragma omp parallel for schedule(static) if (count > 2)
    for (size_t p = 0; p < count; p++)
        pieces[p].lines = count_lines(in->table->text->str, pieces[p].begin, pieces[p].end);
    size_t lines = 0;
    for (size_t p = 0; p < count; p++)
        lines += pieces[p].lines;
    in->rows->at = klab_bulk_calloc(lines, sizeof *in->rows->at);
    if (!in->rows->at)
        return KLAB_OUT_OF_MEMORY;
    for (size_t p = 0, first = 0; p < count; first += pieces[p++].lines)
        pieces[p].rows = in->rows->at + first;
    KLAB_TRY(read_piece(in, pieces));
#pragma omp parallel for schedule(static) if (count > 2)
    for (size_t p = 1; p < count; p++)
        parse_ahead(in->table, in->tally.usual_labels, &pieces[p]);
    for (size_t p = 1; p < count; p++)
        KLAB_TRY(read_piece(in, &pieces[p]));
    return klab_ok();
}

klab_status klab_read_rows(klab_smlm_table *table, klab_smlm_rows *rows) {
    reader in = {table, rows, {.usual_labels = usual_labels(table)}, table->layout.first_row};
    const size_t count = (table->text->len - in.next) / PIECE_BYTES + 1;
    g_autofree piece *pieces = calloc(count, sizeof *pieces);
    if (!pieces)
        return KLAB_OUT_OF_MEMORY;
    for (size_t p = 0, begin = in.next; p < count; begin = pieces[p++].end)
        pieces[p] = (piece){.begin = begin, .end = after_line(table, klab_min(begin + PIECE_BYTES, table->text->len))};
    KLAB_TRY(read_pieces(&in, pieces, count));
    klab_smlm_row total;
    if (klab_drop_leading_total(&in.tally, rows, &total)) {
        table->totals++;
        table->total_line = line_number(table, total.start);
    }
    if (!table->decimal_mark)
        table->decimal_mark = mark_of_other_columns(table, rows);
    return klab_ok();
}
