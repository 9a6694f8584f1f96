#include "harness/report/missing_ceilings.h"

#include <math.h>
#include <string.h>

#include "harness/report/groups.h"
#include "harness/results/limits.h"
#include "harness/sweep/key.h"

static bool is_of_a_ceiling(const klab_table *results, size_t row) {
    return klab_is_ceiling(klab_table_text(results, row, "case"));
}

static bool lacks_limit(const klab_table *results, size_t row) {
    return klab_table_number(results, row, "median_ns") > 0 && isnan(klab_table_number(results, row, "limit_pct"));
}

/* NULL if one of the ceiling's rows has a time. */
static const char *why_missing(const klab_table *results, const GArray *ceilings, klab_ceiling ceiling) {
    const char *reason = NULL;
    for (size_t i = 0; i < ceilings->len; i++) {
        const size_t row = klab_row_at(ceilings, i);
        if (klab_ceiling_of_case(klab_table_text(results, row, "case")) != ceiling)
            continue;
        if (klab_table_number(results, row, "median_ns") > 0)
            return NULL;
        reason = reason ? reason : klab_table_text(results, row, "reason");
    }
    return reason && *reason ? reason : "it is not measured on this back end";
}

static void list_for_backend(const klab_table *results, const GArray *rows, GPtrArray *sentences) {
    g_autoptr(GArray) ceilings = klab_rows_where(results, rows, is_of_a_ceiling);
    g_autoptr(GArray) unlimited = klab_rows_where(results, rows, lacks_limit);
    for (klab_ceiling ceiling = 0; ceiling < KLAB_CEILING_COUNT && ceilings->len > 0; ceiling++) {
        const char *reason = why_missing(results, ceilings, ceiling);
        size_t count = 0;
        for (size_t i = 0; i < unlimited->len && reason && ceiling != KLAB_CEILING_LAUNCH; i++)
            count += klab_row_needs(results, klab_row_at(unlimited, i), ceiling);
        if (count == 0)
            continue;
        KLAB_LOCAL_TEXT(sentence);
        g_autofree char *words = g_strdup_printf("No limit for %zu %s point%s, for want of the ceiling %s: %s.", count,
                                                 klab_table_text(results, klab_row_at(rows, 0), "backend"),
                                                 count == 1 ? "" : "s", klab_ceiling_name(ceiling), reason);
        klab_text_add_printable(sentence, words);
        klab_words_add(sentences, sentence->str);
    }
}

void klab_list_missing_ceilings(const klab_table *results, GPtrArray *sentences) {
    g_autoptr(GPtrArray) backends = KLAB_GROUP_BY(results, NULL, "backend");
    for (size_t i = 0; i < backends->len; i++)
        list_for_backend(results, backends->pdata[i], sentences);
}
