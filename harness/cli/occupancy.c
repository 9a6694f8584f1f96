/* klab occupancy: what each planned kernel needs of an SM. It launches nothing, so it needs no worker. */
#include "base/io/files.h"
#include "base/io/values.h"
#include "config.h"
#include "harness/cli/commands.h"
#include "harness/occupancy/cards.h"
#include "harness/occupancy/listing.h"
#include "harness/occupancy/report.h"
#include "harness/occupancy/survey.h"

enum { SMS = KLAB_OWN_FLAGS, OUT };

static const klab_flag FLAGS[] = {
    {"--sms", SMS, "N", "plan for this many SMs instead", 0},
    {"--out", OUT, "DIR", "write DIR/" KLAB_OCCUPANCY_FILE ", which `compare` takes", 'o'},
    {0},
};

#if KLAB_HAVE_CUDA

static klab_status describe_device(const klab_command_options *options, klab_device *device) {
    const klab_given *sms = klab_options_find(options, SMS);
    int64_t count = 0;
    if (sms)
        KLAB_TRY(klab_parse_bounded("--sms", sms->value, 1, 100000, &count));
    if (options->arch) {
        KLAB_TRY(klab_card_describe(options->arch, device));
    } else {
        const klab_status status = klab_device_open(device, KLAB_CUDA, options->selection.device);
        if (klab_failed(status))
            return KLAB_FAIL(status.code, "cannot use the GPU: %s; with --arch sm_90, say, none is needed",
                             status.message);
    }
    device->processors = sms ? (int)count : device->processors;
    return klab_ok();
}

static klab_status survey_selection(const klab_invocation *invocation, const klab_command_options *options,
                                    GString *csv) {
    if (options->selection.backends == KLAB_CPU)
        return KLAB_FAIL(KLAB_INVALID, "only GPU kernels have an occupancy; leave out --backend cpu");
    klab_selection selection = options->selection;
    selection.backends = KLAB_CUDA;
    klab_device device = {0};
    KLAB_SCOPED(klab_schedule_free) klab_schedule schedule = {0};
    KLAB_TRY(klab_schedule_build(&schedule, invocation->catalog, &selection, true, false));
    KLAB_TRY(describe_device(options, &device));
    KLAB_SCOPED(klab_rebuilder_close)
    klab_rebuilder rebuilder = {.origin = &options->origin,
                                .module = invocation->module,
                                .interrupt = invocation->interrupt,
                                .arch = options->arch ? device.arch : 0};
    return klab_survey(&schedule, &rebuilder, &device, !options->arch, invocation->interrupt, csv);
}

#else

static klab_status survey_selection(const klab_invocation *invocation, const klab_command_options *options,
                                    GString *csv) {
    (void)invocation;
    (void)options;
    (void)csv;
    return KLAB_FAIL(KLAB_NO_DEVICE, "klab was built without CUDA, so it has no kernels to report; building with the "
                                     "toolkit is enough, and needs no GPU");
}

#endif

static klab_status write_report(const char *folder, const GString *csv, GString *text) {
    KLAB_LOCAL_TEXT(path);
    KLAB_TRY(klab_make_folder(folder));
    KLAB_TRY(klab_file_write(klab_path_join(path, folder, KLAB_OCCUPANCY_FILE), csv));
    g_string_append(text, "Report: ");
    klab_text_add_printable(text, path->str);
    g_string_append(text, "\n");
    return klab_ok();
}

static klab_status command_occupancy(klab_invocation *invocation, const klab_command_options *options) {
    KLAB_LOCAL_TEXT(csv);
    KLAB_LOCAL_TEXT(text);
    KLAB_LOCAL_TABLE(report);
    KLAB_TRY(survey_selection(invocation, options, csv));
    KLAB_TRY(klab_table_parse(&report, csv->str, csv->len, KLAB_OCCUPANCY_FILE));
    if (report.rows > 0) /* There may be more shards than problems. */
        g_string_append_printf(text, "%s: %s, %s SMs; figures from the %s\n", klab_table_text(&report, 0, "arch"),
                               klab_table_text(&report, 0, "device"), klab_table_text(&report, 0, "sms"),
                               klab_table_text(&report, 0, "source"));
    klab_occupancy_listing(&report, options->selection.blocks.count || options->selection.knobs->len, text);
    const klab_given *out = klab_options_find(options, OUT);
    if (out)
        KLAB_TRY(write_report(out->value, csv, text));
    fputs(text->str, stdout);
    return klab_ok();
}

const klab_command klab_occupancy_command = {
    .name = "occupancy",
    .operands = "[FILE] [REGEX]",
    .about = "show each kernel's registers, memory and occupancy, with or without a GPU",
    .example = "occupancy wave --arch sm_90 --out after",
    .run = command_occupancy,
    .syntax = {.tables = {klab_selection_flags, klab_arch_flags, FLAGS, klab_help_flags}, .takes_cases = true},
};
