#include "harness/results/limits.h"

#include <math.h>
#include <string.h>

#include "harness/sweep/key.h"

void klab_ceilings_note(klab_ceilings *ceilings, const char *case_name, double items, double median_ns, double min_ns) {
    const klab_ceiling ceiling = klab_ceiling_of_case(case_name);
    if (ceiling == KLAB_CEILING_COUNT || !(median_ns > 0))
        return;
    ceilings->rates[ceiling] = fmax(ceilings->rates[ceiling], 1e9 * items / median_ns);
    if (ceiling == KLAB_CEILING_LAUNCH && min_ns > 0 && (ceilings->shortest_ns == 0 || min_ns < ceilings->shortest_ns))
        ceilings->shortest_ns = min_ns;
}

void klab_ceilings_note_rows(klab_ceilings *by_backend, const klab_table *results) {
    for (size_t row = 0; row < results->rows; row++) {
        const klab_key key = klab_key_of_row(results, row);
        klab_ceilings_note(&by_backend[strcmp(key.backend, "cpu") == 0 ? KLAB_CPU : KLAB_CUDA], key.case_name,
                           klab_table_number(results, row, "items"), klab_table_number(results, row, "median_ns"),
                           klab_table_number(results, row, "min_ns"));
    }
}

klab_limit klab_limit_of(const klab_ceilings *ceilings, const klab_needs *needs) {
    const klab_limit unknown = {NAN, ""};
    klab_limit limit = {needs->of[KLAB_CEILING_LAUNCH] * ceilings->shortest_ns, klab_ceiling_name(KLAB_CEILING_LAUNCH)};
    for (klab_ceiling ceiling = 0; ceiling < KLAB_CEILING_COUNT; ceiling++) {
        if (needs->of[ceiling] == 0 || ceiling == KLAB_CEILING_LAUNCH)
            continue;
        if (ceilings->rates[ceiling] == 0)
            return unknown;
        const double ns = 1e9 * needs->of[ceiling] / ceilings->rates[ceiling];
        if (ns > limit.ns)
            limit = (klab_limit){ns, klab_ceiling_name(ceiling)};
    }
    return limit.ns > 0 ? limit : unknown;
}

void klab_add_needs(GString *text, const klab_needs *needs) {
    const size_t start = text->len;
    for (klab_ceiling ceiling = 0; ceiling < KLAB_CEILING_COUNT; ceiling++)
        if (needs->of[ceiling] > 0)
            g_string_append_printf(text, "%s%s=%.15g", text->len > start ? " " : "", klab_ceiling_name(ceiling),
                                   needs->of[ceiling]);
}

bool klab_row_needs(const klab_table *results, size_t row, klab_ceiling ceiling) {
    g_autofree char *needs = g_strconcat(" ", klab_table_text(results, row, "needs"), NULL);
    g_autofree char *pair = g_strconcat(" ", klab_ceiling_name(ceiling), "=", NULL);
    return strstr(needs, pair) != NULL;
}
