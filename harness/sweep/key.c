#include "harness/sweep/key.h"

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

static void add_pairs(GString *name, const char *pairs) {
    while (*pairs) {
        const size_t length = strcspn(pairs, " ");
        g_string_append_printf(name, "/%.*s", (int)length, pairs);
        pairs += length + (pairs[length] != '\0');
    }
}

void klab_key_name(klab_key key, GString *name) {
    klab_text_add_escaped(name, key.case_name);
    add_pairs(name, key.params);
    g_string_append_printf(name, "/%s/", key.backend);
    klab_text_add_escaped(name, key.variant);
    if (*key.block)
        g_string_append_printf(name, "/block=%s", key.block);
    add_pairs(name, key.knobs);
    if (strcmp(key.cache, "hot") == 0)
        g_string_append(name, "/hot");
}

void klab_add_literal_pattern(GString *pattern, const char *text) {
    for (; *text; text++) {
        if (strchr(".[()*+?{|^$\\", *text))
            g_string_append_len(pattern, "\\", 1);
        g_string_append_len(pattern, text, 1);
    }
}

static void add_flag(GString *command, const char *flag, const char *value) {
    g_string_append_printf(command, " %s ", flag);
    klab_text_add_shell_word(command, value);
}

/* Each pair of "a=1 b=2", unescaped, after its own copy of `flag`. */
static void add_flag_for_each(GString *command, const char *flag, const char *pairs) {
    KLAB_LOCAL_WORDS(words);
    if (*pairs)
        klab_words_split(words, pairs, ' ');
    for (size_t i = 0; i < words->len; i++) {
        klab_unescape(klab_word(words, i));
        add_flag(command, flag, klab_word(words, i));
    }
}

void klab_key_add_selection(klab_key key, GString *command) {
    KLAB_LOCAL_TEXT(pattern);
    g_string_append(pattern, "^");
    klab_add_literal_pattern(pattern, key.case_name);
    g_string_append(pattern, "$");
    g_string_append(command, " ");
    klab_text_add_shell_word(command, pattern->str);
    add_flag_for_each(command, "-a", key.params);
    add_flag(command, "--backend", key.backend);
    add_flag(command, "--variant", key.variant);
    if (*key.block)
        add_flag(command, "--block", key.block);
    add_flag_for_each(command, "--knob", key.knobs);
    if (strcmp(key.cache, "hot") == 0)
        add_flag(command, "--cache", "hot");
}

bool klab_is_ceiling(const char *case_name) {
    return strncmp(case_name, KLAB_CEILING_PREFIX, strlen(KLAB_CEILING_PREFIX)) == 0;
}

klab_ceiling klab_ceiling_of_case(const char *case_name) {
    return klab_ceiling_named(klab_is_ceiling(case_name) ? case_name + strlen(KLAB_CEILING_PREFIX) : "");
}
