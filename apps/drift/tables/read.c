#include <math.h>
#include <stdlib.h>

#include "apps/drift/tables/bulk.h"
#include "apps/drift/tables/encoding.h"
#include "apps/drift/tables/layout.h"
#include "apps/drift/tables/rows.h"
#include "apps/drift/tables/units.h"
#include "base/device/numbers.h"

enum { PARTS = 256 };

static bool z_varies(const klab_smlm_rows *rows) {
    double first = NAN;
    for (size_t i = 0; i < rows->count; i++) {
        const double z = rows->at[i].value[KLAB_SMLM_Z];
        if (isfinite(z) && isfinite(first) && z != first)
            return true;
        first = isfinite(z) ? z : first;
    }
    return false;
}

static int count_coordinates(const klab_smlm_table *table, const klab_smlm_row *row) {
    int count = 0;
    for (int axis = 0; axis < table->dims; axis++)
        count += klab_smlm_is_coordinate(row->value[axis] * table->unit[axis]);
    return count;
}

/* Where a part of the rows begins, among the table's shifts and among its points. */
typedef struct part {
    size_t shift, point;
} part;

/* One thread sums the coordinates, so that the centre is the same with any number of them. */
static void survey_rows(klab_smlm_table *table, const klab_smlm_rows *rows, part parts[PARTS]) {
    double sum[KLAB_SMLM_AXES] = {0};
    double low[KLAB_SMLM_AXES] = {INFINITY, INFINITY, INFINITY};
    double high[KLAB_SMLM_AXES] = {-INFINITY, -INFINITY, -INFINITY};
    table->first_frame = INT64_MAX;
    table->last_frame = INT64_MIN;
    const klab_smlm_row *row = rows->at;
    for (size_t p = 0; p < PARTS; p++) {
        parts[p] = (part){table->shift_count, table->points};
        for (const klab_smlm_row *end = rows->at + klab_share_start(rows->count, PARTS, p + 1); row < end; row++) {
            const int coordinates = count_coordinates(table, row);
            if (isnan(row->value[KLAB_SMLM_FRAME])) {
                table->frameless += coordinates > 0;
                continue;
            }
            const int64_t frame = (int64_t)row->value[KLAB_SMLM_FRAME];
            table->first_frame = frame < table->first_frame ? frame : table->first_frame;
            table->last_frame = frame > table->last_frame ? frame : table->last_frame;
            table->shift_count += coordinates > 0;
            if (coordinates < table->dims)
                continue;
            table->points++;
            for (int axis = 0; axis < KLAB_SMLM_AXES && axis < table->dims; axis++) {
                const double nm = row->value[axis] * table->unit[axis];
                sum[axis] += nm;
                low[axis] = nm < low[axis] ? nm : low[axis];
                high[axis] = nm > high[axis] ? nm : high[axis];
            }
        }
    }
    table->passed = rows->count - table->points;
    for (int axis = 0; axis < table->dims; axis++) {
        table->centre[axis] = sum[axis] / (double)table->points;
        table->extent[axis] = high[axis] - low[axis];
    }
}

/* Stage coordinates of 1e7 nm would leave a float no fraction of a nanometre, so the mean comes off first. */
static void take_row(const klab_smlm_table *table, const klab_smlm_row *row, part *next) {
    const int coordinates = count_coordinates(table, row);
    if (coordinates == 0 || isnan(row->value[KLAB_SMLM_FRAME]))
        return;
    const int64_t frame = (int64_t)row->value[KLAB_SMLM_FRAME];
    table->shifts[next->shift++] = (klab_smlm_shift){row->start, frame};
    if (coordinates < table->dims)
        return;
    for (int axis = 0; axis < table->dims; axis++)
        table->coordinates[(size_t)axis * table->points + next->point] =
            (float)(row->value[axis] * table->unit[axis] - table->centre[axis]);
    table->frames[next->point++] = frame;
}

klab_status klab_take_rows(klab_smlm_table *table, const klab_smlm_rows *rows, const klab_smlm_hints *hints) {
    if (rows->count == 0)
        return KLAB_FAIL(KLAB_INVALID, "%s has a header but no rows", table->name);
    table->dims = table->layout.column[KLAB_SMLM_Z] >= 0 && z_varies(rows) ? 3 : 2;
    KLAB_TRY(klab_choose_units(table, hints));
    part parts[PARTS];
    survey_rows(table, rows, parts);
    if (table->points == 0)
        return KLAB_FAIL(KLAB_INVALID, "%s: none of its %zu rows has both coordinates and a frame", table->name,
                         rows->count);
    table->shifts = klab_bulk_calloc(table->shift_count, sizeof *table->shifts);
    table->coordinates = klab_bulk_calloc(table->points, (size_t)table->dims * sizeof *table->coordinates);
    table->frames = klab_bulk_calloc(table->points, sizeof *table->frames);
    if (!table->shifts || !table->coordinates || !table->frames)
        return KLAB_OUT_OF_MEMORY;
#pragma omp parallel for schedule(static) if (rows->count > KLAB_MANY_ROWS)
    for (size_t p = 0; p < PARTS; p++) {
        part next = parts[p];
        const size_t end = klab_share_start(rows->count, PARTS, p + 1);
        for (size_t i = klab_share_start(rows->count, PARTS, p); i < end; i++)
            take_row(table, &rows->at[i], &next);
    }
    return klab_ok();
}

klab_status klab_smlm_parse(klab_smlm_table *table, const klab_smlm_hints *hints) {
    const klab_smlm_hints none = {0};
    hints = hints ? hints : &none;
    KLAB_TRY(klab_smlm_refuse_other_formats(table));
    KLAB_TRY(klab_find_layout(table, hints));
    KLAB_LOCAL_SMLM_ROWS(rows);
    KLAB_TRY(klab_read_rows(table, &rows));
    return klab_take_rows(table, &rows, hints);
}

klab_status klab_smlm_read(klab_smlm_table *table, const char *path, const klab_smlm_hints *hints) {
    KLAB_TRY(klab_smlm_load(table, path, 0));
    return klab_smlm_parse(table, hints);
}

void klab_smlm_free(klab_smlm_table *table) {
    free(table->coordinates);
    free(table->frames);
    free(table->shifts);
    klab_text_free(&table->text);
    g_clear_pointer(&table->layout.names, g_ptr_array_unref);
    *table = (klab_smlm_table){0};
}
