#include "harness/cli/ab/pairing.h"

#include "harness/results/names.h"

/* The points of a round share this much sampling, which is about what starting a worker costs. So the fewer are still
 * open, the longer each is sampled. */
static const double ROUND_SECONDS = 0.3, LEAST_SECONDS = 0.02;

static klab_status tell(const klab_partner *partner, klab_instruction instruction) {
    klab_response unused;
    return partner->ask(partner->context, &instruction, &unused);
}

static klab_status release_both(const klab_partner *partners) {
    KLAB_TRY(tell(&partners[0], (klab_instruction){.step = KLAB_STEP_RELEASE}));
    return tell(&partners[1], (klab_instruction){.step = KLAB_STEP_RELEASE});
}

/* Where there is no room for both, each gets the whole device. */
static klab_status pair_point(const klab_partner *partners, const char *name, klab_pairing pairing) {
    klab_pairs pairs;
    const klab_instruction opening = {.name = name,
                                      .checks_fully = pairing.checks_fully,
                                      .was_throttled = g_hash_table_contains(pairing.throttled, name)};
    KLAB_TRY(klab_take_turns(partners, opening, pairing.budget, &pairs));
    const bool is_cramped = pairs.states[0] == KLAB_POINT_LACKED_MEMORY || pairs.states[1] == KLAB_POINT_LACKED_MEMORY;
    for (size_t place = 0; place < KLAB_PAIR; place++) {
        if (is_cramped)
            KLAB_TRY(release_both(partners));
        KLAB_TRY(tell(&partners[place], (klab_instruction){.step = KLAB_STEP_STORE,
                                                           .checks_fully = pairing.checks_fully,
                                                           .name = name,
                                                           .samples = pairs.ns[place],
                                                           .sample_count = pairs.totals[place],
                                                           .pair_count = pairs.count}));
    }
    return is_cramped ? release_both(partners) : klab_ok();
}

static klab_budget budget_for(klab_budget given, size_t points) {
    given.max_time = given.max_time > 0 ? given.max_time : KLAB_DEFAULT_MAX_TIME;
    given.min_time = fmax(given.min_time, fmin(fmax(ROUND_SECONDS / (double)points, LEAST_SECONDS), given.max_time));
    return given;
}

klab_status klab_pair_runs(const klab_partner *partners, GPtrArray *const *names, klab_pairing pairing) {
    g_autoptr(GHashTable) of_second = klab_name_set_new();
    for (guint i = 0; i < names[1]->len; i++)
        klab_name_set_add(of_second, klab_word(names[1], i));
    pairing.budget = budget_for(pairing.budget, names[0]->len);
    for (guint i = 0; i < names[0]->len; i++) {
        const char *name = klab_word(names[0], i);
        KLAB_TRY(g_hash_table_remove(of_second, name)
                     ? pair_point(partners, name, pairing)
                     : tell(&partners[0], (klab_instruction){.step = KLAB_STEP_STORE, .name = name}));
    }
    for (guint i = 0; i < names[1]->len; i++)
        if (g_hash_table_contains(of_second, klab_word(names[1], i)))
            KLAB_TRY(tell(&partners[1], (klab_instruction){.step = KLAB_STEP_STORE, .name = klab_word(names[1], i)}));
    return klab_ok();
}
