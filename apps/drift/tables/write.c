/* The output is the input's text, copied from one coordinate to the next. */
#include <math.h>

#include "apps/drift/tables/decimal.h"
#include "apps/drift/tables/encoding.h"
#include "apps/drift/tables/rows.h"
#include "base/device/numbers.h"

enum { PIECE_BYTES = 1 << 19 };

typedef struct writer {
    const klab_smlm_table *table;
    int decimals[KLAB_SMLM_AXES];
    const char *copied; /* The input up to here is in `piece`, or is another piece's. */
    GString *piece;
    klab_status status;
} writer;

static void free_writer(writer *out) {
    klab_text_free(&out->piece);
}

/* A shift in pixels has no last decimal. Two more keep its rounding well below the shift's own. */
static int decimals_for(double unit) {
    const double places = log10(unit);
    const bool is_power_of_ten = fabs(places - round(places)) < 1e-12;
    return KLAB_SMLM_DECIMALS + (int)(is_power_of_ten ? round(places) : ceil(places) + 2);
}

/* Rows that are not shifted can make the piece as long as the input. It keeps room for one quoted number. */
static void copy_up_to(writer *out, const char *place) {
    const size_t room = (size_t)(place - out->copied) + KLAB_DECIMAL_BYTES + 2;
    if (out->status.code == KLAB_OK && room >= out->piece->allocated_len - out->piece->len)
        out->status = klab_text_reserve(out->piece, room);
    if (out->status.code == KLAB_OK)
        g_string_append_len(out->piece, out->copied, place - out->copied);
    out->copied = place;
}

static void shift_field(writer *out, klab_field field, int axis, double drift) {
    const klab_smlm_table *table = out->table;
    klab_decimal old;
    klab_decimal_parse(field, &old);
    if (!klab_smlm_is_coordinate(old.value * table->unit[axis]))
        return;
    char digits[KLAB_DECIMAL_BYTES];
    const int decimals = old.decimals > out->decimals[axis] ? old.decimals : out->decimals[axis];
    const size_t length =
        klab_decimal_format(digits, old.value - drift / table->unit[axis], decimals, table->decimal_mark);
    /* A whole number needed no quotes before it got a decimal comma. */
    const bool adds_quotes = table->decimal_mark == table->layout.separator && !field.is_quoted;
    copy_up_to(out, field.begin);
    if (adds_quotes)
        g_string_append_len(out->piece, "\"", 1);
    g_string_append_len(out->piece, digits, length);
    if (adds_quotes)
        g_string_append_len(out->piece, "\"", 1);
    out->copied = field.end;
}

static void shift_row(writer *out, size_t start, const double drift[KLAB_SMLM_AXES]) {
    const klab_smlm_table *table = out->table;
    klab_row row = klab_row_at(table, start);
    for (ptrdiff_t column = 0, left = table->dims; left > 0; column++) {
        const klab_field field = klab_next_field(&row);
        for (int axis = 0; axis < table->dims; axis++) {
            if (table->layout.column[axis] != column)
                continue;
            left--;
            if (drift[axis] != 0)
                shift_field(out, field, axis, drift[axis]);
        }
    }
}

/* Makes the piece from the shifts `first` to `end`, with the text that follows each. The first has the header too. */
static void shift_rows(writer *out, size_t first, size_t end, klab_smlm_drift drift, const void *context) {
    const klab_smlm_table *table = out->table;
    g_string_truncate(out->piece, 0);
    out->copied = table->text->str + (first > 0 ? table->shifts[first].start : 0);
    double shift[KLAB_SMLM_AXES] = {0};
    for (size_t i = first; i < end && out->status.code == KLAB_OK; i++) {
        if (i == first || table->shifts[i].frame != table->shifts[i - 1].frame)
            drift(context, table->shifts[i].frame, shift);
        shift_row(out, table->shifts[i].start, shift);
    }
    copy_up_to(out, table->text->str + (end < table->shift_count ? table->shifts[end].start : table->text->len));
}

/* The threads make the pieces, and take turns to write them. */
klab_status klab_smlm_write(const klab_smlm_table *table, klab_smlm_drift drift, const void *context, klab_sink *sink) {
    const size_t rows = table->shift_count;
    const size_t pieces = klab_min(table->text->len / PIECE_BYTES + 1, rows);
    klab_status status = klab_ok();
    atomic_bool has_failed = false;
#pragma omp parallel if (pieces > 1)
    {
        KLAB_SCOPED(free_writer) writer out = {.table = table, .piece = g_string_new(NULL)};
        for (int axis = 0; axis < table->dims; axis++)
            out.decimals[axis] = decimals_for(table->unit[axis]);
#pragma omp for ordered schedule(dynamic)
        for (size_t p = 0; p < pieces; p++) {
            if (!has_failed)
                shift_rows(&out, klab_share_start(rows, pieces, p), klab_share_start(rows, pieces, p + 1), drift,
                           context);
#pragma omp ordered
            if (!has_failed) {
                status = klab_failed(out.status) ? out.status : klab_smlm_store(table, out.piece, sink);
                has_failed = klab_failed(status);
            }
        }
    }
    return status;
}

static bool is_shifted_field(const klab_smlm_table *table, ptrdiff_t column, klab_field field, klab_field other) {
    klab_decimal numbers[2];
    if (!klab_decimal_parse(field, &numbers[0]) || !klab_decimal_parse(other, &numbers[1]))
        return false;
    for (int axis = 0; axis < table->dims; axis++)
        if (table->layout.column[axis] == column)
            return numbers[1].decimals >= decimals_for(table->unit[axis]);
    return false;
}

static bool is_same_text(const char *text, const char *end, const char *other, const char *other_end) {
    return end - text == other_end - other && memcmp(text, other, (size_t)(end - text)) == 0;
}

bool klab_smlm_is_shifted(const klab_smlm_table *table, const klab_smlm_table *other) {
    klab_row ours = klab_row_at(table, 0);
    klab_row theirs = {other->text->str, other->text->str + other->text->len, ours.separator, false, false};
    for (const klab_smlm_shift *row = table->shifts; row < table->shifts + table->shift_count; row++) {
        const ptrdiff_t between = table->text->str + row->start - ours.at;
        if (theirs.end - theirs.at < between || memcmp(ours.at, theirs.at, (size_t)between) != 0)
            return false;
        ours = klab_row_at(table, row->start);
        theirs.at += between;
        for (ptrdiff_t column = 0; !ours.has_ended; column++) {
            const klab_field field = klab_next_field(&ours);
            const klab_field copy = klab_next_field(&theirs);
            if (ours.has_ended != theirs.has_ended ||
                !(is_same_text(field.begin, field.end, copy.begin, copy.end) ||
                  (row->frame != table->first_frame && is_shifted_field(table, column, field, copy))))
                return false;
        }
    }
    return is_same_text(ours.at, ours.end, theirs.at, theirs.end);
}
