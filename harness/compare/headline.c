/* The one line that says why a comparison ends as it does. */
#include "harness/compare/wording.h"

enum { MOST_NAMED = 3 };

static const char *is_or_are(size_t count) {
    return count == 1 ? "is" : "are";
}

void klab_add_loss(klab_loss loss, const klab_words *names, klab_word_adder *add_words, klab_text *text) {
    static const char *const WORDS[] = {[KLAB_LOSS_MISSING] = "missing or renamed",
                                        [KLAB_LOSS_UNCHECKED] = "no longer checked",
                                        [KLAB_LOSS_LOOSER] = "checked with a looser tolerance"};
    klab_text_add(text, "%zu gating point%s %s %s (", names->count, klab_plural(names->count), is_or_are(names->count),
                  WORDS[loss]);
    for (size_t i = 0; i < names->count && i < MOST_NAMED; i++) {
        klab_text_add(text, "%s", i ? ", " : "");
        add_words(text, names->at[i]);
    }
    if (names->count > MOST_NAMED)
        klab_text_add(text, " and %zu more", names->count - MOST_NAMED);
    klab_text_add(text, ")");
}

static void add_failures(const klab_verdicts *comparison, klab_text *text) {
    const size_t failed = comparison->tally[KLAB_VERDICT_FAILED];
    const size_t slower = comparison->failing - failed;
    if (failed)
        klab_text_add(text, "Failure: %zu point%s %s wrong, crashed or unable to launch", failed, klab_plural(failed),
                      is_or_are(failed));
    if (slower)
        klab_text_add(text, "%s%zu gating point%s %s slower", failed ? ", and " : "Regression: ", slower,
                      klab_plural(slower), is_or_are(slower));
}

static void start_clause(klab_text *line) {
    klab_text_add(line, "%s", line->length ? "; " : "Undecided: ");
}

static void add_omissions(const klab_verdicts *comparison, klab_word_adder *add_words, klab_text *line) {
    for (klab_loss loss = KLAB_LOSS_MISSING; loss < KLAB_LOSSES; loss++) {
        KLAB_LOCAL_WORDS(names);
        for (const klab_compared *point = comparison->points; point < comparison->points + comparison->count; point++)
            if (klab_open_loss(point) == loss)
                line->failed |= klab_failed(klab_words_add(&names, point->name, strlen(point->name)));
        if (names.count == 0)
            continue;
        start_clause(line);
        klab_add_loss(loss, &names, add_words, line);
    }
    for (int side = 0; side < KLAB_SIDES; side++) {
        if (comparison->gaps[side].length == 0)
            continue;
        start_clause(line);
        klab_text_add(line, "the %s run is not complete (", side == KLAB_BASE ? "base" : "new");
        add_words(line, comparison->gaps[side].data);
        klab_text_add(line, ")");
    }
}

/* The undecided points that no other clause accounts for. */
static size_t count_doubts(const klab_verdicts *comparison) {
    size_t doubts = 0;
    for (const klab_compared *point = comparison->points; point < comparison->points + comparison->count; point++)
        doubts += point->is_undecided && !klab_open_loss(point) && point->sides[KLAB_BASE] && point->sides[KLAB_NEW];
    return doubts;
}

void klab_add_headline(const klab_verdicts *comparison, klab_word_adder *add_words, klab_text *text) {
    KLAB_LOCAL_TEXT(line);
    add_failures(comparison, &line);
    add_omissions(comparison, add_words, &line);
    const size_t doubts = comparison->failing ? 0 : count_doubts(comparison);
    if (doubts) {
        start_clause(&line);
        klab_text_add(&line, "a slowdown cannot be ruled out at %zu gating point%s", doubts, klab_plural(doubts));
    }
    if (line.length == 0 && comparison->gating == 0)
        klab_text_add(&line, "Undecided: no gating point was timed on both sides");
    else if (line.length == 0)
        klab_text_add(&line, "No regression in %zu gating point%s", comparison->gating,
                      klab_plural(comparison->gating));
    klab_text_add(text, "%s", klab_text_get(&line));
    text->failed |= line.failed;
}
