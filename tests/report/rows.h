/* Made-up rows of a results.csv. Each point does 1000 cells, 8000 bytes and 2000 flops. */
#ifndef KLAB_TESTS_REPORT_ROWS_H
#define KLAB_TESTS_REPORT_ROWS_H

#include <math.h>
#include <string.h>

#include "base/io/table.h"
#include "tests/support/support.h"

/* What is left out is empty, but for the case `blur`, the problem `n=1000` of size 1000, and the status `ok`. */
typedef struct row {
    const char *name, *variant, *params, *series, *block, *knobs, *chosen, *flags, *status;
    double ns, limit_ns, size;
} row;

static inline const char *text_or(const char *text, const char *otherwise) {
    return text ? text : otherwise;
}

static inline void add_row(GString *csv, row r) {
    if (csv->len == 0)
        g_string_append(csv, "case,variant,params,series,block,knobs,chosen,flags,status,median_ns,items_per_s,"
                             "limit_pct,size,limit_by,items,bytes,flops,backend,cache,item,device\n");
    const char *const texts[] = {
        text_or(r.name, "blur"), r.variant, text_or(r.params, "n=1000"), r.series, r.block, r.knobs, r.chosen, r.flags,
        text_or(r.status, "ok")};
    for (size_t i = 0; i < KLAB_LENGTH(texts); i++)
        klab_csv_text(csv, text_or(texts[i], ""));
    const double ns = r.ns > 0 ? r.ns : NAN;
    const double numbers[] = {ns, 1e12 / ns, r.limit_ns > 0 ? 100 * r.limit_ns / ns : NAN, r.size > 0 ? r.size : 1000};
    for (size_t i = 0; i < KLAB_LENGTH(numbers); i++)
        klab_csv_number(csv, numbers[i], 9);
    g_string_append(csv, "copy,1000,8000,2000,cuda,cold,cell,Test GPU\n");
}
#define ADD_ROW(csv, ...) add_row(csv, (row){__VA_ARGS__})

#define assert_lacks(text, words) require(!strstr(text, words), "'%s' is in: %s", words, text)

#endif
