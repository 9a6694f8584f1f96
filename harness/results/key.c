#include "harness/results/key.h"

#include <string.h>

klab_key klab_key_of_row(const klab_table *results, size_t row) {
    return (klab_key){.case_name = klab_table_text(results, row, "case"),
                      .variant = klab_table_text(results, row, "variant"),
                      .backend = klab_table_text(results, row, "backend"),
                      .params = klab_table_text(results, row, "params"),
                      .block = klab_table_text(results, row, "block"),
                      .knobs = klab_table_text(results, row, "knobs"),
                      .cache = klab_table_text(results, row, "cache")};
}

static void add_pairs(klab_text *name, const char *pairs) {
    while (*pairs) {
        const size_t length = strcspn(pairs, " ");
        klab_text_add(name, "/%.*s", (int)length, pairs);
        pairs += length + (pairs[length] != '\0');
    }
}

void klab_key_name(klab_key key, klab_text *name) {
    klab_text_add_escaped(name, key.case_name);
    add_pairs(name, key.params);
    klab_text_add(name, "/%s/", key.backend);
    klab_text_add_escaped(name, key.variant);
    if (*key.block)
        klab_text_add(name, "/block=%s", key.block);
    add_pairs(name, key.knobs);
    if (strcmp(key.cache, "hot") == 0)
        klab_text_add(name, "/hot");
}

bool klab_is_ceiling(const char *case_name) {
    return strncmp(case_name, KLAB_CEILING_PREFIX, strlen(KLAB_CEILING_PREFIX)) == 0;
}
