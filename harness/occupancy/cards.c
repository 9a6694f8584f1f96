#include "harness/occupancy/cards.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/device/numbers.h"
#include "base/device/occupancy.h"
#include "base/io/text.h"

/* The first three figures are the architecture's, and the rest the card's. Where no card's figures are known, they
 * are those of a near one. */
static const struct card {
    int arch, threads, shared_kib, fp64_lanes;
    const char *name;
    int sms, cache_mib, memory_gib;
} CARDS[] = {
    {75, 1024, 64, 2, "Tesla T4", 40, 4, 16},
    {80, 2048, 164, 32, "A100 SXM", 108, 40, 80},
    {86, 1536, 100, 2, "GeForce RTX 3090", 82, 6, 24},
    {87, 1536, 164, 2, "Jetson AGX Orin", 16, 4, 64},
    {88, 1536, 100, 2, "GPU sized as a Jetson AGX Orin", 16, 4, 64},
    {89, 1536, 100, 2, "GeForce RTX 4090", 128, 72, 24},
    {90, 2048, 228, 64, "H100 SXM", 132, 50, 80},
    {100, 2048, 228, 64, "B200", 148, 126, 180},
    {101, 1536, 228, 2, "Jetson AGX Thor", 20, 32, 128}, /* Before CUDA 13. */
    {103, 2048, 228, 2, "B300", 148, 126, 270},
    {107, 1024, 228, 64, "GPU sized as a B200", 148, 126, 180},
    {110, 1536, 228, 2, "Jetson AGX Thor", 20, 32, 128},
    {120, 1536, 100, 2, "GeForce RTX 5090", 170, 96, 32},
    {121, 1536, 100, 2, "GB10", 48, 24, 128},
};

static bool names_arch(const char *text, int arch) {
    char plain[16];
    char dotted[32];
    snprintf(plain, sizeof plain, "%d", arch);
    snprintf(dotted, sizeof dotted, "%d.%d", arch / 10, arch % 10);
    text += strncasecmp(text, "sm", 2) == 0 ? 2 + (text[2] == '_') : 0;
    if (strncmp(text, plain, strlen(plain)) != 0)
        return strcmp(text, dotted) == 0;
    const char *suffix = text + strlen(plain);
    return !*suffix || strcmp(suffix, "a") == 0 || strcmp(suffix, "f") == 0;
}

klab_status klab_card_describe(const char *arch, klab_device *device) {
    KLAB_LOCAL_TEXT(known);
    for (const struct card *card = CARDS; card < CARDS + KLAB_LENGTH(CARDS); card++) {
        g_string_append_printf(known, "%ssm_%d", known->len ? ", " : "", card->arch);
        if (!names_arch(arch, card->arch))
            continue;
        const size_t shared = (size_t)card->shared_kib << 10;
        *device = (klab_device){.backend = KLAB_CUDA,
                                .memory_bytes = (size_t)card->memory_gib << 30,
                                .cache_bytes = (size_t)card->cache_mib << 20,
                                .processors = card->sms,
                                .arch = card->arch,
                                .fp64_lanes = card->fp64_lanes,
                                .threads_per_processor = card->threads,
                                .registers_per_processor = 1 << 16,
                                .shared_per_processor = shared,
                                .shared_per_block = shared - klab_reserved_shared(card->arch)};
        snprintf(device->name, sizeof device->name, "%s", card->name);
        return klab_ok();
    }
    return KLAB_FAIL(KLAB_INVALID, "--arch takes one of %s; not '%s'", known->str, arch);
}
