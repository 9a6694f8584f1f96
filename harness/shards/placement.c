#include "harness/shards/placement.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io/clock.h"
#include "base/io/files.h"
#include "harness/results/manifest.h"
#include "harness/shards/assignment.h"

static const double SPARE_SECONDS = 60; /* Beyond its time-outs, for a rank to store a point or draw its plots. */

static bool is_turned_off(const klab_selection *selection) {
    const char *setting = getenv("KLAB_SHARD");
    return selection->shard_given ? selection->shards < 2 : setting && strcmp(setting, "none") == 0;
}

static bool gpu_exists(void *link, int index) {
    const klab_request request = {.task = KLAB_DESCRIBE_DEVICE, .backend = KLAB_CUDA, .device = index};
    klab_reply reply;
    return klab_link_ask(link, &request, &reply).code != KLAB_NO_DEVICE;
}

/* Only a worker may touch CUDA, so one is started to count the GPUs. */
static void pick_gpu(klab_placement *placement, const klab_invocation *invocation) {
    klab_selection *selection = &placement->options.selection;
    const klab_launcher *launcher = &placement->launcher;
    if (selection->device_given || selection->backends == KLAB_CPU)
        return;
    klab_link link = klab_link_for(invocation, &placement->options);
    int visible = 0;
    selection->device = klab_gpu_for_rank(launcher->local_rank, gpu_exists, &link, &visible);
    klab_link_close(&link);
    if (visible && !launcher->has_own_gpu)
        g_string_append_printf(
            placement->notes,
            "Rank %zu shares GPU %d with another rank, which disturbs the times of both: it sees %d GPU%s.\n",
            launcher->rank, selection->device, visible, visible == 1 ? "" : "s");
}

static const char *shard_file(const klab_placement *placement, size_t rank, const char *name, GString *path) {
    klab_path_join(path, placement->parent->str, KLAB_SHARD_PREFIX);
    g_string_append_printf(path, "%zu%s%s", rank, *name ? "/" : "", name);
    return path->str;
}

/* With another number of ranks the problems fall differently, and many would be measured twice. */
static klab_status require_same_ranks(const klab_placement *placement, size_t rank) {
    KLAB_LOCAL_TEXT(path);
    KLAB_LOCAL_JSON(manifest, NULL);
    const size_t ranks = placement->launcher.ranks;
    if (klab_failed(klab_manifest_read(shard_file(placement, rank, KLAB_MANIFEST_FILE, path), &manifest)) ||
        klab_manifest_has_shard(manifest, klab_name_shard(rank, ranks).text))
        return klab_ok();
    return KLAB_FAIL(KLAB_INVALID, "cannot resume %s with %zu ranks: it was begun with another number of them",
                     placement->parent->str, ranks);
}

static bool holds_shards(const char *folder) {
    KLAB_LOCAL_TEXT(path);
    return klab_is_file(klab_path_join(path, folder, KLAB_SHARD_PREFIX "0/" KLAB_MANIFEST_FILE));
}

/* Resuming shards without the launcher, or a plain run with one, would find no point done, and begin again. */
static klab_status require_same_kind(const klab_command_options *options, bool as_shards) {
    if (!options->out || !*options->out || options->folder_mode == KLAB_FOLDER_OVERWRITE ||
        klab_holds_run(options->out) == holds_shards(options->out) || holds_shards(options->out) == as_shards)
        return klab_ok();
    if (as_shards)
        return KLAB_FAIL(KLAB_INVALID, "%s already holds a run, and not shards; choose another folder", options->out);
    return KLAB_FAIL(KLAB_INVALID, "%s holds shards; resume them under their launcher, or merge them and resume that",
                     options->out);
}

static klab_status pick_folder(klab_placement *placement) {
    klab_command_options *options = &placement->options;
    if (options->out && !*options->out)
        return klab_ok(); /* An empty name is refused when the folder is made. */
    if (options->out) {
        g_string_append(placement->parent, options->out);
    } else if (*placement->launcher.job) {
        klab_path_join(placement->parent, klab_runs_folder(), "job-");
        g_string_append(placement->parent, placement->launcher.job);
    } else {
        return klab_ok();
    }
    options->out = shard_file(placement, placement->launcher.rank, "", placement->out);
    if (options->benchmark_out && strncmp(options->benchmark_out, "/dev/", strlen("/dev/")) != 0)
        options->benchmark_out =
            klab_path_join(placement->benchmark_out, options->out, klab_base_name(options->benchmark_out));
    if (options->folder_mode == KLAB_FOLDER_RESUME) {
        KLAB_TRY(require_same_ranks(placement, 0));
        KLAB_TRY(require_same_ranks(placement, placement->launcher.rank));
    }
    return klab_ok();
}

klab_status klab_place(klab_placement *placement, const klab_invocation *invocation,
                       const klab_command_options *options) {
    placement->options = *options;
    placement->parent = g_string_new(NULL);
    placement->out = g_string_new(NULL);
    placement->benchmark_out = g_string_new(NULL);
    placement->notes = g_string_new(NULL);
    const klab_status status =
        is_turned_off(&options->selection) ? klab_ok() : klab_launcher_read(&placement->launcher);
    if (klab_failed(status))
        return KLAB_FAIL(status.code, "%s; --shard none ignores the launcher", status.message);
    const bool is_a_rank = placement->launcher.ranks > 1;
    const bool takes_its_shard = is_a_rank && !options->selection.shard_given;
    KLAB_TRY(require_same_kind(options, takes_its_shard));
    if (is_a_rank)
        pick_gpu(placement, invocation);
    if (!takes_its_shard)
        return klab_ok();
    placement->options.selection.shard = placement->launcher.rank;
    placement->options.selection.shards = placement->launcher.ranks;
    return pick_folder(placement);
}

void klab_placement_free(klab_placement *placement) {
    klab_text_free(&placement->parent);
    klab_text_free(&placement->out);
    klab_text_free(&placement->benchmark_out);
    klab_text_free(&placement->notes);
}

static bool has_finished(const klab_placement *placement, size_t rank) {
    KLAB_LOCAL_TEXT(path);
    KLAB_LOCAL_JSON(manifest, NULL);
    return !klab_folder_is_open(shard_file(placement, rank, "", path)) &&
           !klab_failed(klab_manifest_read(shard_file(placement, rank, KLAB_MANIFEST_FILE, path), &manifest)) &&
           json_is_true(json_object_get(manifest, "complete"));
}

/* Negative if there is no file. */
static off_t bytes_stored(const klab_placement *placement, size_t rank) {
    KLAB_LOCAL_TEXT(path);
    struct stat facts;
    return stat(shard_file(placement, rank, KLAB_RESULTS_FILE, path), &facts) == 0 ? facts.st_size : -1;
}

void klab_await_other_ranks(const klab_placement *placement, const volatile sig_atomic_t *interrupt) {
    if (!placement->launcher.stops_on_failure || placement->parent->len == 0)
        return;
    const double patience = placement->options.timeout * placement->options.repetitions + SPARE_SECONDS;
    const double started = klab_now();
    for (size_t rank = 0; rank < placement->launcher.ranks; rank++) {
        if (rank == placement->launcher.rank)
            continue;
        double deadline = started + KLAB_RANK_START_SECONDS;
        for (off_t seen = -1; !*interrupt && !has_finished(placement, rank); usleep(KLAB_RANK_POLL_MICROSECONDS)) {
            const off_t bytes = bytes_stored(placement, rank);
            deadline = bytes != seen ? klab_now() + patience : deadline;
            seen = bytes;
            if (klab_now() > deadline)
                break;
        }
    }
}
