#include "base/io/text.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LETTERS_AND_DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

klab_status klab_array_grow(void *array, size_t *capacity, size_t count, size_t element_size) {
    if (count < *capacity)
        return klab_ok();
    void *elements = NULL;
    memcpy(&elements, array, sizeof elements);
    const size_t larger = 2 * count + 16;
    elements = reallocarray(elements, larger, element_size);
    if (!elements)
        return KLAB_OUT_OF_MEMORY;
    memcpy(array, &elements, sizeof elements);
    *capacity = larger;
    return klab_ok();
}

klab_status klab_text_reserve(GString *text, size_t more) {
    if (more < text->allocated_len - text->len)
        return klab_ok();
    const size_t bytes = text->len + MAX(more, text->len) + 1;
    char *larger = more < G_MAXSSIZE ? g_try_realloc(text->str, bytes) : NULL;
    if (!larger)
        return KLAB_OUT_OF_MEMORY;
    text->str = larger;
    text->allocated_len = bytes;
    return klab_ok();
}

void klab_text_free(GString **text) {
    if (*text)
        g_string_free(g_steal_pointer(text), true);
}

/* g_convert would end the program if the result did not fit in memory. */
klab_status klab_text_convert(GString *text, const GString *source, const char *from, const char *to,
                              const char *name) {
    size_t room = 2 * source->len;
    KLAB_TRY(klab_text_reserve(text, room));
    GIConv converter = g_iconv_open(to, from);
    if ((intptr_t)converter == -1)
        return KLAB_FAIL(KLAB_INVALID, "this system cannot convert %s from %s to %s; save it as UTF-8", name, from, to);
    char *rest = source->str;
    size_t left = source->len;
    char *end = text->str + text->len;
    g_iconv(converter, &rest, &left, &end, &room);
    g_iconv_close(converter);
    g_string_set_size(text, (size_t)(end - text->str));
    if (left > 0)
        return KLAB_FAIL(KLAB_INVALID, "%s begins as %s, and breaks off at byte %zu", name, from, source->len - left);
    return klab_ok();
}

/* The length of the printable multi-byte UTF-8 character at `text`, or 0. */
static gssize wide_character(const char *text) {
    const gunichar code = g_utf8_get_char_validated(text, -1);
    return code >= 0xa0 && g_unichar_validate(code) ? g_unichar_to_utf8(code, NULL) : 0;
}

/* In bytes; 0 if the character at `text` is not printable. */
static gssize printable_length(const char *text) {
    return *text >= ' ' && *text <= '~' ? 1 : wide_character(text);
}

void klab_text_add_shell_word(GString *text, const char *word) {
    if (*word && word[strspn(word, LETTERS_AND_DIGITS "+-._/=,:@%")] == '\0') {
        g_string_append(text, word);
        return;
    }
    g_string_append(text, "'");
    while (*word) {
        const gssize plain = printable_length(word);
        if (*word == '\'')
            g_string_append(text, "'\\''");
        else if (plain)
            g_string_append_len(text, word, plain);
        else if (*word == '\n') /* $(...) would drop it. It is the last of the three default separators. */
            g_string_append(text, "'\"${IFS#?\?}\"'");
        else
            g_string_append_printf(text, "'\"$(printf '\\%03o')\"'", (unsigned char)*word);
        word += plain ? plain : 1;
    }
    g_string_append(text, "'");
}

void klab_text_add_shell_words(GString *text, const GPtrArray *words) {
    for (guint i = 0; i < words->len; i++)
        klab_text_add_shell_word(g_string_append_c(text, ' '), klab_word(words, i));
}

void klab_text_add_escaped(GString *text, const char *word) {
    while (*word) {
        const gssize plain = strchr(LETTERS_AND_DIGITS "+-._", *word) ? 1 : wide_character(word);
        if (plain)
            g_string_append_len(text, word, plain);
        else
            g_string_append_printf(text, "%%%02X", (unsigned char)*word);
        word += plain ? plain : 1;
    }
}

/* g_uri_unescape_string would refuse a stray '%', which stays as it is here. */
void klab_unescape(char *word) {
    char *to = word;
    for (const char *from = word; *from; to++) {
        if (from[0] == '%' && g_ascii_isxdigit(from[1]) && g_ascii_isxdigit(from[2])) {
            *to = (char)(g_ascii_xdigit_value(from[1]) * 16 + g_ascii_xdigit_value(from[2]));
            from += 3;
        } else {
            *to = *from++;
        }
    }
    *to = '\0';
}

void klab_text_add_printable(GString *text, const char *words) {
    while (*words) {
        const gssize plain = printable_length(words);
        g_string_append_len(text, plain ? words : "?", plain ? plain : 1);
        words += plain ? plain : 1;
    }
}

void klab_text_add_number(GString *text, double value) {
    char digits[40];
    int precision = 0;
    do
        snprintf(digits, sizeof digits, "%.*e", precision, value);
    while (strtod(digits, NULL) != value && ++precision < 17);
    const char *exponent_text = strchr(digits, 'e');
    const long exponent = exponent_text ? strtol(exponent_text + 1, NULL, 10) : 0;
    if (!isfinite(value) || exponent < -9 || exponent > 20)
        g_string_append(text, digits);
    else
        g_string_append_printf(text, "%.*f", precision > exponent ? precision - (int)exponent : 0, value);
}

void klab_words_add_all(GPtrArray *words, const GPtrArray *more) {
    for (guint i = 0; i < more->len; i++)
        klab_words_add(words, klab_word(more, i));
}

void klab_words_split(GPtrArray *words, const char *text, char separator) {
    for (;; text++) {
        const size_t length = (size_t)(strchrnul(text, separator) - text);
        g_ptr_array_add(words, g_strndup(text, length));
        text += length;
        if (*text == '\0')
            return;
    }
}

ptrdiff_t klab_words_find(const GPtrArray *words, const char *word) {
    guint index = 0;
    return g_ptr_array_find_with_equal_func((GPtrArray *)words, word, g_str_equal, &index) ? (ptrdiff_t)index : -1;
}
