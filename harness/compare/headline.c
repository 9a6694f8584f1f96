/* The one line that says why a comparison ends as it does. */
#include "harness/compare/wording.h"

enum { MOST_NAMED = 3 };

static const char *is_or_are(size_t count) {
    return count == 1 ? "is" : "are";
}

void klab_add_loss(klab_loss loss, const GPtrArray *names, klab_word_adder *add_words, GString *text) {
    static const char *const WORDS[] = {[KLAB_LOSS_MISSING] = "missing or renamed",
                                        [KLAB_LOSS_UNCHECKED] = "no longer checked",
                                        [KLAB_LOSS_LOOSER] = "checked with a looser tolerance",
                                        [KLAB_LOSS_METHOD] = "timed by another method than before"};
    g_string_append_printf(text, "%u gating point%s %s %s (", names->len, klab_plural(names->len),
                           is_or_are(names->len), WORDS[loss]);
    for (size_t i = 0; i < names->len && i < MOST_NAMED; i++) {
        g_string_append(text, i ? ", " : "");
        add_words(text, klab_word(names, i));
    }
    if (names->len > MOST_NAMED)
        g_string_append_printf(text, " and %u more", names->len - MOST_NAMED);
    g_string_append(text, ")");
}

static void add_failures(const klab_verdicts *comparison, GString *text) {
    const size_t failed = comparison->tally[KLAB_VERDICT_FAILED];
    const size_t slower = comparison->failing - failed;
    if (failed)
        g_string_append_printf(text, "Failure: %zu point%s %s wrong, crashed or unable to launch", failed,
                               klab_plural(failed), is_or_are(failed));
    if (slower)
        g_string_append_printf(text, "%s%zu gating point%s %s slower", failed ? ", and " : "Regression: ", slower,
                               klab_plural(slower), is_or_are(slower));
}

static void start_clause(GString *line) {
    g_string_append(line, line->len ? "; " : "Undecided: ");
}

static void add_omissions(const klab_verdicts *comparison, klab_word_adder *add_words, GString *line) {
    for (klab_loss loss = KLAB_LOSS_MISSING; loss < KLAB_LOSSES; loss++) {
        KLAB_LOCAL_WORDS(names);
        for (const klab_compared *point = comparison->points; point < comparison->points + comparison->count; point++)
            if (klab_open_loss(point) == loss)
                klab_words_add(names, point->name);
        if (names->len == 0)
            continue;
        start_clause(line);
        klab_add_loss(loss, names, add_words, line);
    }
    for (int side = 0; side < KLAB_SIDES; side++) {
        if (comparison->gaps[side]->len == 0)
            continue;
        start_clause(line);
        g_string_append_printf(line, "the %s run is not complete (", side == KLAB_BASE ? "base" : "new");
        add_words(line, comparison->gaps[side]->str);
        g_string_append(line, ")");
    }
}

/* The undecided points that no other clause accounts for. */
static size_t count_doubts(const klab_verdicts *comparison) {
    size_t doubts = 0;
    for (const klab_compared *point = comparison->points; point < comparison->points + comparison->count; point++)
        doubts += point->is_undecided && !klab_open_loss(point) && point->sides[KLAB_BASE] && point->sides[KLAB_NEW];
    return doubts;
}

void klab_add_headline(const klab_verdicts *comparison, klab_word_adder *add_words, GString *text) {
    KLAB_LOCAL_TEXT(line);
    add_failures(comparison, line);
    add_omissions(comparison, add_words, line);
    const size_t doubts = comparison->failing ? 0 : count_doubts(comparison);
    if (doubts) {
        start_clause(line);
        g_string_append_printf(line, "a slowdown cannot be ruled out at %zu gating point%s", doubts,
                               klab_plural(doubts));
    }
    if (comparison->lacks_gpu) {
        start_clause(line);
        g_string_append(line, "the gate file is meant for a GPU, and nothing ran on one");
    }
    if (line->len == 0 && comparison->gating == 0 && comparison->excused)
        g_string_append(line, "No failure, and no time compared: the gate file accepts a change of method");
    else if (line->len == 0 && comparison->gating == 0)
        g_string_append(line, "Undecided: no gating point was timed on both sides");
    else if (line->len == 0)
        g_string_append_printf(line, "No regression in %zu gating point%s", comparison->gating,
                               klab_plural(comparison->gating));
    g_string_append(text, line->str);
}
