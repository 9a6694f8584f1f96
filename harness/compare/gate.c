#include "harness/compare/gate.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/device/numbers.h"
#include "base/io/files.h"
#include "base/io/names.h"
#include "base/io/values.h"
#include "harness/cases/catalog.h"

static const char SPACE[] = " \t";

/* Whatever an editor may show as a line's end, or else a comment would swallow the rules after it. */
static const char *const LINE_ENDS[] = {"\r\n", "\n", "\r", "\v", "\f", "\xc2\x85", "\xe2\x80\xa8", "\xe2\x80\xa9"};

const char *klab_loss_name(klab_loss loss) {
    static const char *const NAMES[] = {"", "missing", "unchecked", "looser", "method"};
    return NAMES[loss];
}

klab_status klab_parse_percent(const char *text, double *fraction) {
    KLAB_LOCAL_TEXT(number);
    const size_t length = strlen(text);
    g_string_append_len(number, text, length - (length > 0 && text[length - 1] == '%'));
    if (klab_failed(klab_parse_real(number->str, fraction)) || *fraction <= 0)
        return KLAB_FAIL(KLAB_INVALID, "'%s' is not a percentage above 0, such as 5 or 2.5%%", text);
    *fraction /= 100;
    return klab_ok();
}

/* Cuts the next word out of the line. It is empty at the end, and at a comment. */
static const char *next_word(char **rest) {
    char *word = *rest + strspn(*rest, SPACE);
    if (*word == '#')
        *word = '\0';
    char *end = word + strcspn(word, SPACE);
    *rest = end + (*end != '\0');
    *end = '\0';
    return word;
}

static bool takes_reason(const klab_rule *rule) {
    return rule->kind == KLAB_RULE_ACCEPT || rule->kind == KLAB_RULE_ALLOW;
}

static klab_status parse_selectors(char *rest, klab_rule *rule) {
    for (const char *word = NULL; *(word = next_word(&rest));) {
        if (takes_reason(rule) && strcmp(word, "because") == 0) {
            rest += strspn(rest, SPACE);
            g_string_append(rule->reason, rest);
            break;
        }
        const char *equals = strchr(word, '=');
        if (!equals || equals == word || !equals[1])
            return KLAB_FAIL(KLAB_INVALID, "'%s' is not a selector such as case=wave_step or nx=128,256%s", word,
                             takes_reason(rule) ? "; a reason follows the word 'because'" : "");
        if (strstr(word, "\xc2\xa0"))
            return KLAB_FAIL(KLAB_INVALID, "'%s' has a no-break space in it; use a plain one", word);
        klab_words_add(rule->selectors, word);
    }
    if (rule->kind != KLAB_RULE_THRESHOLD && rule->selectors->len == 0)
        return KLAB_FAIL(KLAB_INVALID, "the rule names no points; add a selector such as variant=auto, or case=*");
    if (takes_reason(rule) && rule->reason->len == 0)
        return KLAB_FAIL(KLAB_INVALID, "an accepted change needs its reason, after the word 'because'");
    return klab_ok();
}

static klab_status parse_accepted(const char *word, klab_rule *rule) {
    for (klab_loss loss = KLAB_LOSS_MISSING; loss < KLAB_LOSSES; loss++)
        if (strcmp(word, klab_loss_name(loss)) == 0)
            rule->loss = loss;
    const klab_status status = rule->loss ? klab_ok() : klab_parse_percent(word, &rule->fraction);
    return klab_failed(status) ? KLAB_FAIL(KLAB_INVALID, "%s, nor missing, unchecked, looser or method", status.message)
                               : status;
}

static klab_status parse_line(klab_gate_file *gate, char *rest, size_t line) {
    const char *verb = next_word(&rest);
    if (!*verb)
        return klab_ok();
    KLAB_LOCAL_WORDS(verbs);
    klab_words_split(verbs, "gate,ignore,threshold,accept,allow", ',');
    const ptrdiff_t kind = klab_words_find(verbs, verb);
    if (kind < 0)
        return klab_unknown_name("rule", verb, verbs);
    KLAB_TRY(klab_array_grow(&gate->rules, &gate->capacity, gate->count, sizeof *gate->rules));
    klab_rule *rule = &gate->rules[gate->count++];
    *rule = (klab_rule){
        .kind = (klab_rule_kind)kind, .line = line, .selectors = klab_words_new(), .reason = g_string_new(NULL)};
    if (kind == KLAB_RULE_ACCEPT)
        KLAB_TRY(parse_accepted(next_word(&rest), rule));
    if (kind == KLAB_RULE_THRESHOLD)
        KLAB_TRY(klab_parse_percent(next_word(&rest), &rule->fraction));
    return parse_selectors(rest, rule);
}

static void split_lines(const char *text, GPtrArray *lines) {
    const char *start = text;
    while (*text) {
        size_t ending = 0;
        for (size_t i = 0; i < KLAB_LENGTH(LINE_ENDS) && !ending; i++)
            ending = strncmp(text, LINE_ENDS[i], strlen(LINE_ENDS[i])) == 0 ? strlen(LINE_ENDS[i]) : 0;
        if (ending) {
            g_ptr_array_add(lines, g_strndup(start, (size_t)(text - start)));
            start = text + ending;
        }
        text += ending ? ending : 1;
    }
    klab_words_add(lines, start);
}

klab_status klab_gate_file_read(klab_gate_file *gate, const char *path) {
    KLAB_LOCAL_TEXT(contents);
    KLAB_LOCAL_WORDS(lines);
    gate->path = path;
    KLAB_TRY(klab_file_read(path, contents));
    const char *text = contents->str;
    if (strlen(text) != contents->len)
        return KLAB_FAIL(KLAB_INVALID, "%s is not a gate file: it is not text in UTF-8", path);
    split_lines(text + (strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0), lines);
    for (size_t i = 0; i < lines->len; i++) {
        const klab_status status = parse_line(gate, klab_word(lines, i), i + 1);
        if (klab_failed(status))
            return KLAB_FAIL(status.code, "%s, line %zu: %s", path, i + 1, status.message);
    }
    return klab_ok();
}

void klab_gate_file_free(klab_gate_file *gate) {
    for (size_t i = 0; i < gate->count; i++) {
        g_clear_pointer(&gate->rules[i].selectors, g_ptr_array_unref);
        klab_text_free(&gate->rules[i].reason);
    }
    free(gate->rules);
    *gate = (klab_gate_file){0};
}

/* Every part of the key as "name=value ", escaped as in a point's name. */
static void list_pairs(klab_key key, GString *pairs) {
    const char *const parts[][2] = {{"case", key.case_name},
                                    {"variant", key.variant},
                                    {"backend", key.backend},
                                    {"block", key.block},
                                    {"cache", key.cache}};
    for (size_t i = 0; i < KLAB_LENGTH(parts); i++) {
        g_string_append_printf(pairs, "%s=", parts[i][0]);
        klab_text_add_escaped(pairs, parts[i][1]);
        g_string_append(pairs, " ");
    }
    g_string_append_printf(pairs, "%s %s", key.params, key.knobs);
}

/* A value may be written in any way that the command line takes, such as 2^20. */
static bool value_matches(const char *pattern, const char *value) {
    int64_t wanted = 0;
    int64_t number = 0;
    return fnmatch(pattern, value, 0) == 0 || (!klab_failed(klab_parse_integer(pattern, &wanted)) &&
                                               !klab_failed(klab_parse_integer(value, &number)) && wanted == number);
}

static bool selector_matches(const char *selector, const GPtrArray *pairs) {
    const size_t prefix = strcspn(selector, "=") + 1;
    KLAB_LOCAL_WORDS(patterns);
    klab_words_split(patterns, selector + prefix, ',');
    for (size_t i = 0; i < pairs->len; i++)
        for (size_t j = 0; j < patterns->len && strncmp(klab_word(pairs, i), selector, prefix) == 0; j++)
            if (value_matches(klab_word(patterns, j), klab_word(pairs, i) + prefix))
                return true;
    return false;
}

bool klab_rule_matches(const klab_rule *rule, klab_key key) {
    KLAB_LOCAL_TEXT(text);
    KLAB_LOCAL_WORDS(pairs);
    list_pairs(key, text);
    klab_words_split(pairs, text->str, ' ');
    bool matches = true;
    for (size_t i = 0; i < rule->selectors->len && matches; i++)
        matches = selector_matches(klab_word(rule->selectors, i), pairs);
    return matches;
}

bool klab_gate_names_gpu(const klab_gate_file *gate) {
    KLAB_LOCAL_WORDS(gpu);
    KLAB_LOCAL_WORDS(cpu);
    klab_words_add(gpu, "backend=cuda");
    klab_words_add(cpu, "backend=cpu");
    for (const klab_rule *rule = gate->rules; rule < gate->rules + gate->count; rule++)
        for (size_t i = 0; i < rule->selectors->len && rule->kind == KLAB_RULE_GATE; i++)
            if (selector_matches(klab_word(rule->selectors, i), gpu) &&
                !selector_matches(klab_word(rule->selectors, i), cpu))
                return true;
    return false;
}

const char *klab_gate_allowance(const void *gate, klab_key key) {
    const klab_gate_file *file = gate;
    for (size_t i = file->count; i-- > 0;)
        if (file->rules[i].kind == KLAB_RULE_ALLOW && klab_rule_matches(&file->rules[i], key))
            return file->rules[i].reason->str;
    return NULL;
}

klab_policy klab_policy_of(const klab_gate_file *gate, klab_key key, double threshold) {
    klab_policy policy = {0};
    double general = 0;
    bool has_gate_rule = false;
    bool is_named = false;
    bool is_ignored = klab_is_ceiling(key.case_name) || klab_is_peer(key.variant);
    for (const klab_rule *rule = gate->rules; rule < gate->rules + gate->count; rule++) {
        has_gate_rule |= rule->kind == KLAB_RULE_GATE;
        if (!klab_rule_matches(rule, key))
            continue;
        is_named |= rule->kind == KLAB_RULE_GATE;
        is_ignored |= rule->kind == KLAB_RULE_IGNORE;
        if (rule->kind == KLAB_RULE_THRESHOLD)
            *(rule->selectors->len ? &policy.threshold : &general) = rule->fraction;
        if (rule->kind == KLAB_RULE_ACCEPT)
            policy.acceptances[rule->loss] = rule;
    }
    policy.gates = !is_ignored && (is_named || !has_gate_rule);
    policy.is_unnamed = !is_ignored && !policy.gates;
    if (policy.threshold == 0)
        policy.threshold = threshold > 0 ? threshold : general;
    return policy;
}
