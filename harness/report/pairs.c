#include "harness/report/pairs.h"

#include <math.h>
#include <string.h>

klab_name_map *klab_pairs_read(const char *text) {
    klab_name_map *pairs = klab_name_map_new(g_free);
    KLAB_LOCAL_WORDS(words);
    klab_words_split(words, text, ' ');
    for (size_t i = 0; i < words->len; i++) {
        char *equals = strchr(klab_word(words, i), '=');
        if (!equals)
            continue;
        *equals = '\0';
        klab_name_map_put(pairs, klab_word(words, i), g_strdup(equals + 1));
    }
    return pairs;
}

const char *klab_pairs_text(const klab_name_map *pairs, const char *name) {
    const char *value = klab_name_map_get(pairs, name);
    return value ? value : "";
}

bool klab_pairs_have_number(const klab_name_map *pairs, const char *name) {
    const char *value = klab_pairs_text(pairs, name);
    char *end = NULL;
    return *value && value[strspn(value, "0123456789+-.e")] == '\0' && isfinite(g_ascii_strtod(value, &end)) &&
           *end == '\0';
}

void klab_add_word(GString *text, const char *word) {
    g_string_append_printf(text, "%s%s", text->len && *word ? " " : "", word);
}

void klab_add_pair(GString *text, const klab_name_map *pairs, const char *name) {
    klab_add_word(text, name);
    g_string_append_printf(text, "=%s", klab_pairs_text(pairs, name));
}
