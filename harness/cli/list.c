/* klab list */
#include <stdlib.h>

#include "base/io/columns.h"
#include "harness/cli/commands.h"
#include "harness/shards/placement.h"
#include "harness/sweep/points.h"
#include "harness/sweep/setting.h"

static klab_status list_points(const klab_invocation *invocation, const klab_command_options *options) {
    KLAB_SCOPED(klab_placement_free) klab_placement placement = {0};
    KLAB_SCOPED(klab_supervisor_close) klab_supervisor supervisor = {0};
    KLAB_TRY(klab_place(&placement, invocation, options));
    KLAB_TRY(klab_supervisor_open(&supervisor, invocation, &placement.options, false));
    for (size_t i = 0; i < supervisor.schedule.count; i++)
        puts(supervisor.schedule.points[i].name);
    return klab_ok();
}

static void add_line(GPtrArray *grid, const char *kind, const char *name, const char *detail) {
    const char *const cells[] = {kind, name, detail};
    for (size_t i = 0; i < KLAB_LENGTH(cells); i++)
        klab_words_add(grid, cells[i]);
}

static void add_axis(GPtrArray *grid, const klab_axis *axis) {
    static const char *const KINDS[] = {"integer", "number", "one of ", "a file, or "};
    KLAB_LOCAL_TEXT(detail);
    g_string_append_printf(detail, "%s%s", KINDS[axis->kind], axis->choices ? axis->choices : "");
    if (axis->values)
        g_string_append_printf(detail, "; default %s", axis->values);
    add_line(grid, "axis", axis->name, detail->str);
}

static void add_variant(GPtrArray *grid, const klab_variant *variant) {
    KLAB_LOCAL_TEXT(detail);
    add_line(grid, klab_backend_name(variant->backend), variant->name, variant->idea ? variant->idea : "");
    if (variant->blocks) {
        g_string_append_printf(detail, "  --block %s", variant->blocks);
        add_line(grid, "", "", detail->str);
    }
    for (const klab_knob *knob = variant->knobs; knob < variant->knobs + klab_first_compiled_knob(variant); knob++) {
        g_string_truncate(detail, 0);
        g_string_append_printf(detail, "  --knob %s", knob->name);
        if (knob->max)
            g_string_append_printf(detail, "=%lld..%lld", (long long)knob->min, (long long)knob->max);
        g_string_append_printf(detail, ": %s%s", knob->help ? knob->help : "", knob->help ? "; " : "");
        if (knob->preset)
            g_string_append_printf(detail, "default %lld", (long long)knob->preset);
        else
            g_string_append(detail, "chosen for the size");
        add_line(grid, "", "", detail->str);
    }
    for (size_t i = 0; i < klab_compiled_knob_count(variant); i++) {
        const klab_compiled_knob *knob = &variant->compiled_knobs[i];
        g_string_printf(detail, "  --knob %s=%s: compiled in; default %lld", knob->name, knob->values,
                        (long long)knob->value);
        add_line(grid, "", "", detail->str);
    }
}

/* Their axes are not crossed, as the lines of single axes would suggest. */
static void add_tuples(GPtrArray *grid, const klab_sweep *sweep) {
    KLAB_LOCAL_WORDS(settings);
    klab_settings_split(sweep->axes, settings);
    for (guint i = 0; i < settings->len && sweep->suites & KLAB_DEFAULT; i++)
        if (klab_setting_has_tuples(klab_word(settings, i)))
            add_line(grid, "tuples", "", klab_word(settings, i));
}

static void describe_case(const klab_entry *entry, const klab_selection *selection, GString *text) {
    KLAB_LOCAL_WORDS(grid);
    for (size_t i = 0; i < entry->axis_count; i++)
        add_axis(grid, &entry->axes[i]);
    for (size_t i = 0; i < entry->sweep_count; i++)
        add_tuples(grid, &entry->sweeps[i]);
    for (const klab_variant *variant = entry->variants; variant < entry->variants + entry->variant_count; variant++)
        if ((!selection->backends || selection->backends & variant->backend) &&
            klab_selects_variant(selection, variant, variant->backend))
            add_variant(grid, variant);
    g_string_append(text, text->len ? "\n" : "");
    klab_text_add_printable(text, entry->spec.name);
    g_string_append(text, entry->spec.about ? ": " : "");
    klab_text_add_printable(text, entry->spec.about ? entry->spec.about : "");
    g_string_append(text, "\n");
    klab_columns_format(grid, "lll", text);
}

static klab_status command_list(klab_invocation *invocation, const klab_command_options *options) {
    if (options->list_points)
        return list_points(invocation, options);
    const klab_catalog *catalog = invocation->catalog;
    KLAB_LOCAL_TEXT(text);
    g_autofree bool *chosen = g_new0(bool, catalog->count + 1);
    KLAB_TRY(klab_selection_cases(&options->selection, catalog, chosen));
    KLAB_TRY(klab_selection_check_names(&options->selection, catalog, chosen));
    /* Unless they are asked for, the ceilings would push a small program's own cases off the screen. */
    const bool shows_ceilings = options->selection.regex;
    for (size_t i = 0; i < catalog->count; i++)
        if (chosen[i] && (shows_ceilings || !catalog->entries[i].is_ceiling))
            describe_case(&catalog->entries[i], &options->selection, text);
    if (!shows_ceilings) {
        g_string_append(text, "\nA run also measures its device's ceilings, which `list");
        klab_origin_add_files(&options->origin, text);
        g_string_append(text, " ceiling");
        klab_origin_add_flags(&options->origin, text);
        g_string_append(text, "` shows.\n");
    }
    fputs(text->str, stdout);
    return klab_ok();
}

const klab_command klab_list_command = {
    .name = "list",
    .operands = "[FILE] [REGEX]",
    .about = "show the cases whose names match, with their axes, variants, shapes and knobs",
    .example = "list --points --suite quick",
    .run = command_list,
    .syntax = {.tables = {klab_selection_flags, klab_list_flags, klab_help_flags}, .takes_cases = true},
};
