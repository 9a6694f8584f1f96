/* Nsight Compute: its command line, and reading its report back. */
#include "harness/profile/ncu.h"

#include <stdio.h>
#include <stdlib.h>

#include "harness/profile/tool.h"

#define RANGES_COLUMN "thread Domain:Push/Pop_Range:PL_Type:PL_Value:CLR_Type:Color:Msg_Type:Msg"

/* Of the C++ runtime, which Google Benchmark brings in. Its header is for C++ only. */
char *__cxa_demangle(const char *mangled, char *buffer, size_t *length, int *status);

const char *const KLAB_METRIC_NAMES[KLAB_NCU_STALLS] = {
    [KLAB_NCU_NS] = "gpu__time_duration.sum",
    [KLAB_NCU_DRAM_READ] = "dram__bytes_read.sum",
    [KLAB_NCU_DRAM_WRITTEN] = "dram__bytes_write.sum",
    [KLAB_NCU_LOAD_SECTORS] = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
    [KLAB_NCU_LOAD_REQUESTS] = "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum",
    [KLAB_NCU_STORE_SECTORS] = "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum",
    [KLAB_NCU_STORE_REQUESTS] = "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum",
    [KLAB_NCU_SHARED_WAVEFRONTS] = "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum",
    [KLAB_NCU_BANK_CONFLICTS] = "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum",
    [KLAB_NCU_LOCAL_LOAD_SECTORS] = "l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum",
    [KLAB_NCU_LOCAL_STORE_SECTORS] = "l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum",
    [KLAB_NCU_OCCUPANCY] = "sm__warps_active.avg.pct_of_peak_sustained_active",
    [KLAB_NCU_POSSIBLE_OCCUPANCY] = "sm__maximum_warps_per_active_cycle_pct",
    [KLAB_NCU_DRAM_BUSY] = "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed",
    [KLAB_NCU_SM_BUSY] = "sm__throughput.avg.pct_of_peak_sustained_elapsed",
    [KLAB_NCU_LOAD_USE] = "smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.ratio",
    [KLAB_NCU_STORE_USE] = "smsp__sass_average_data_bytes_per_sector_mem_global_op_st.ratio",
    [KLAB_NCU_L1_HITS] = "l1tex__t_sector_hit_rate.pct",
    [KLAB_NCU_L2_HITS] = "lts__t_sector_hit_rate.pct",
    [KLAB_NCU_REGISTERS] = "launch__registers_per_thread",
};

const char *const KLAB_STALLS[KLAB_STALL_COUNT] = {
    "selected", "barrier",        "branch_resolving", "dispatch_stall",     "drain",    "gmma",
    "imc_miss", "lg_throttle",    "long_scoreboard",  "math_pipe_throttle", "membar",   "mio_throttle",
    "misc",     "no_instruction", "not_selected",     "short_scoreboard",   "sleeping", "tex_throttle",
    "wait"};

_Static_assert(KLAB_NCU_STALLS + KLAB_STALL_COUNT <= KLAB_MAX_METRICS, "a kernel has room for every metric");

/* NULL if the GPU has no such counter. Those that share the host's memory have none for DRAM. */
static const char *metric_name(size_t metric, int arch) {
    const bool is_dram =
        metric == KLAB_NCU_DRAM_READ || metric == KLAB_NCU_DRAM_WRITTEN || metric == KLAB_NCU_DRAM_BUSY;
    if (is_dram && (arch == 87 || arch == 101 || arch == 110 || arch == 121))
        return NULL;
    if (arch == 120 && metric == KLAB_NCU_DRAM_READ)
        return "dram__bytes_op_read.sum";
    return arch == 120 && metric == KLAB_NCU_DRAM_WRITTEN ? "dram__bytes_op_write.sum" : KLAB_METRIC_NAMES[metric];
}

static klab_status check_extra(const GPtrArray *extra) {
    if (klab_has_option(extra, "--export", 'o'))
        return KLAB_FAIL(KLAB_INVALID, "klab names the report itself; use --out DIR, before the --");
    if (klab_has_option(extra, "--profile-from-start", 0))
        return KLAB_FAIL(KLAB_INVALID, "klab starts the profiler itself; to profile more, use `ncu klab check`");
    return klab_ok();
}

static bool takes_first_launches(const klab_batch *batch) {
    for (size_t i = 0; i < batch->count; i++)
        if (batch->points[i]->may_repeat_kernel)
            return true;
    return false;
}

/* ncu takes --metrics only once, so the user's join klab's. */
static void add_metrics_and_extra(int arch, const GPtrArray *extra, GPtrArray *words) {
    KLAB_LOCAL_TEXT(metrics);
    for (size_t i = 0; i < KLAB_LENGTH(KLAB_METRIC_NAMES); i++)
        if (metric_name(i, arch))
            g_string_append_printf(metrics, "%s%s", i ? "," : "--metrics=", metric_name(i, arch));
    for (size_t i = 0; i < extra->len; i++) {
        if (strncmp(klab_word(extra, i), "--metrics=", strlen("--metrics=")) == 0)
            g_string_append_printf(metrics, ",%s", klab_word(extra, i) + strlen("--metrics="));
        else if (strcmp(klab_word(extra, i), "--metrics") == 0 && i + 1 < extra->len)
            g_string_append_printf(metrics, ",%s", klab_word(extra, ++i));
        else
            klab_words_add(words, klab_word(extra, i));
    }
    klab_words_add(words, metrics->str);
}

static klab_status arguments(const klab_batch *batch, const char *output, GPtrArray *words) {
    const GPtrArray *extra = batch->extra;
    const bool hot = batch->points[0]->point->problem.hot;
    klab_add_arguments(words, (const char *const[]){"--export", output, "--profile-from-start=off",
                                                    "--section=SpeedOfLight", "--section=LaunchStats",
                                                    "--section=Occupancy", "--section=WarpStateStats", NULL});
    klab_add_default(words, extra, "--nvtx", 0);
    klab_add_default(words, extra, "--clock-control=none", 0);
    klab_add_default(words, extra, hot ? "--cache-control=none" : "--cache-control=all", 0);
    /* The first launch of each kernel and shape. Naming the streams at all makes ncu count each one by itself. */
    if (takes_first_launches(batch) && !klab_has_option(extra, "--kernel-name", 'k'))
        klab_add_default(words, extra, "--kernel-id=:.*::1", 0);
    add_metrics_and_extra(batch->arch, extra, words);
    return klab_ok();
}

/* "(32, 8, 1)" */
static klab_shape parse_shape(const char *text) {
    unsigned extents[3] = {0};
    for (size_t i = 0; i < 3; i++) {
        char *end = NULL;
        extents[i] = (unsigned)strtoul(text + strcspn(text, "0123456789"), &end, 10);
        text = end;
    }
    return (klab_shape){extents[0], extents[1], extents[2]};
}

static void add_metrics(const klab_table *table, size_t row, int arch, klab_profiled_kernel *kernel) {
    double stalls[KLAB_STALL_COUNT];
    double all_stalls = 0;
    for (size_t i = 0; i < KLAB_NCU_STALLS; i++)
        kernel->metrics[i] += metric_name(i, arch) ? klab_table_number(table, row, metric_name(i, arch)) : NAN;
    for (size_t i = 0; i < KLAB_STALL_COUNT; i++) {
        char column[96];
        snprintf(column, sizeof column, "smsp__average_warps_issue_stalled_%s_per_issue_active.ratio", KLAB_STALLS[i]);
        stalls[i] = fmax(0, klab_table_number(table, row, column)); /* No architecture has them all. */
        all_stalls += stalls[i];
    }
    for (size_t i = 0; i < KLAB_STALL_COUNT && all_stalls > 0; i++)
        kernel->metrics[KLAB_NCU_STALLS + i] += 100 * stalls[i] / all_stalls;
    kernel->seen++;
}

static void add_launch(const klab_table *table, size_t row, int arch, klab_profiled *point) {
    const char *mangled = klab_table_text(table, row, "Kernel Name");
    const klab_counted launch = {.name_hash = klab_name_hash(mangled),
                                 .grid = parse_shape(klab_table_text(table, row, "Grid Size")),
                                 .block = parse_shape(klab_table_text(table, row, "Block Size"))};
    klab_profiled_kernel *kernel = NULL;
    for (size_t i = 0; i < point->kernel_count && !kernel; i++)
        kernel = klab_same_launch(&point->kernels[i].counted, &launch) ? &point->kernels[i] : NULL;
    if (!kernel) {
        g_autofree char *name = strncmp(mangled, "_Z", 2) == 0 ? __cxa_demangle(mangled, NULL, NULL, NULL) : NULL;
        kernel = klab_profiled_add_kernel(point, name ? name : mangled);
        kernel->counted = launch;
    }
    add_metrics(table, row, arch, kernel);
}

/* From the counts if there is one. Otherwise the plan may say that no kernel is launched twice. */
static void count_launches(klab_profiled *point) {
    const klab_launch_counts *counts = &point->job.launch_counts;
    for (klab_profiled_kernel *kernel = point->kernels; kernel < point->kernels + point->kernel_count; kernel++) {
        const size_t place = klab_launch_counts_find(counts, &kernel->counted);
        if (place < counts->count)
            kernel->counted.launches = counts->kernels[place].launches;
        else if (!point->may_repeat_kernel)
            kernel->counted.launches = (uint64_t)kernel->seen;
    }
}

/* A row lists the ranges around its launch, each as DOMAIN:NAME:... A point's name has no colon. */
static klab_status read_point(const klab_table *table, int arch, klab_profiled *point) {
    KLAB_LOCAL_TEXT(range);
    g_string_append_printf(range, ":%s:", point->job.request.name);
    for (size_t row = 0; row < table->rows; row++)
        if (strstr(klab_table_text(table, row, RANGES_COLUMN), range->str))
            add_launch(table, row, arch, point);
    count_launches(point);
    return klab_ok();
}

static klab_status read_report(const klab_batch *batch, GString *notes) {
    (void)notes;
    KLAB_LOCAL_TABLE(table);
    KLAB_TRY(klab_tool_table(batch,
                             (const char *const[]){"--import", batch->report, "--page=raw", "--csv",
                                                   "--print-units=base", "--print-kernel-base=mangled", NULL},
                             "\"ID\",", &table));
    for (size_t i = 0; i < batch->count; i++)
        KLAB_TRY(read_point(&table, batch->arch, batch->points[i]));
    return klab_ok();
}

const klab_profiler klab_ncu = {
    .name = "ncu",
    .product = "Nsight Compute",
    .variable = "KLAB_NCU",
    .stem = "counters",
    .extension = "ncu-rep",
    .check_extra = check_extra,
    .arguments = arguments,
    .read = read_report,
    .print = klab_ncu_print,
    .write_csv = klab_ncu_write_csv,
};
