#include "harness/cli/ab/agenda.h"

#include "base/io/clock.h"

static const double LEAST_DEFAULT_BUDGET = 60;

enum { MOST_ROUNDS = 40, MOST_ROUNDS_AHEAD = 10 };

typedef struct cost {
    double points, seconds;
} cost;

void klab_agenda_start(klab_agenda *agenda) {
    agenda->started = klab_now();
    agenda->rounds = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    agenda->costs = g_array_new(false, false, sizeof(cost));
}

void klab_agenda_free(klab_agenda *agenda) {
    g_clear_pointer(&agenda->rounds, g_hash_table_unref);
    g_clear_pointer(&agenda->costs, g_array_unref);
}

void klab_agenda_note_cost(klab_agenda *agenda, size_t points, double seconds) {
    g_array_append_vals(agenda->costs, &(cost){(double)points, seconds}, 1);
}

/* By the latest runs that had as many points. Starting them takes its time however few the points, so only half of the
 * cost is taken to shrink. */
bool klab_agenda_has_time(const klab_agenda *agenda, size_t round, size_t points) {
    if (round <= (agenda->rounds_are_given ? agenda->first_rounds : KLAB_FEWEST_ROUNDS))
        return true;
    const cost *like = &g_array_index(agenda->costs, cost, agenda->costs->len - 1);
    while (like > (const cost *)agenda->costs->data && like->points < (double)points)
        like--;
    return klab_now() - agenda->started + like->seconds * (1 + (double)points / like->points) / 2 <= agenda->budget;
}

static size_t next_round_of(const klab_agenda *agenda, const klab_compared *point) {
    return 2 + GPOINTER_TO_SIZE(g_hash_table_lookup(agenda->rounds, point->name));
}

static bool wants_round(const klab_agenda *agenda, const klab_compared *point) {
    const size_t round = next_round_of(agenda, point);
    return round <= agenda->first_rounds ? point->has_change && !klab_is_ceiling(point->key.case_name)
                                         : round <= MOST_ROUNDS && klab_deserves_round(point);
}

/* One slower point decides the whole comparison, so one that looks slower does not wait for the rest. */
static bool is_suspect(const klab_agenda *agenda, const klab_compared *point) {
    const size_t round = next_round_of(agenda, point);
    return round > KLAB_FEWEST_ROUNDS && round <= MOST_ROUNDS_AHEAD && klab_deserves_round(point) &&
           klab_rose_in_every_round(&point->change);
}

/* Of the points that `is_chosen`, those that have had the fewest rounds. */
static size_t choose(const klab_agenda *agenda, const klab_verdicts *comparison,
                     bool (*is_chosen)(const klab_agenda *, const klab_compared *), GPtrArray *names) {
    size_t round = 0;
    g_ptr_array_set_size(names, 0);
    for (const klab_compared *point = comparison->points; point < comparison->points + comparison->count; point++) {
        if (!is_chosen(agenda, point) || (round && next_round_of(agenda, point) > round))
            continue;
        if (next_round_of(agenda, point) < round)
            g_ptr_array_set_size(names, 0);
        round = next_round_of(agenda, point);
        klab_words_add(names, point->name);
    }
    return round;
}

size_t klab_agenda_next(klab_agenda *agenda, const klab_verdicts *comparison, GPtrArray *names) {
    const size_t usual_round = choose(agenda, comparison, wants_round, names);
    if (agenda->budget == 0 && usual_round > KLAB_FEWEST_ROUNDS) {
        const double first_rounds = (klab_now() - agenda->started) / KLAB_FEWEST_ROUNDS * (double)agenda->first_rounds;
        agenda->budget = fmax(LEAST_DEFAULT_BUDGET, 2 * first_rounds);
    }
    size_t round = choose(agenda, comparison, is_suspect, names);
    if (round == 0 || !klab_agenda_has_time(agenda, round, names->len))
        round = choose(agenda, comparison, wants_round, names);
    for (guint i = 0; i < names->len; i++)
        g_hash_table_insert(agenda->rounds, g_strdup(klab_word(names, i)), GSIZE_TO_POINTER(round - 1));
    return round;
}
