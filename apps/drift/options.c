#include "apps/drift/options.h"

#include <math.h>

#include "apps/drift/tables/units.h"
#include "base/io/gnuplot.h"
#include "base/io/values.h"

/* The first three are runs of ids: one for each output, cut and role. */
enum { OUTPUT, CUT = OUTPUT + OUTPUTS, COLUMN = CUT + KLAB_CUT_FRAMES + 1, MAX_DRIFT = COLUMN + KLAB_SMLM_ROLES };
enum { TARGET_SIGMA = MAX_DRIFT + 1, MAX_UNCERTAINTY, UNITS, PIXEL_SIZE, FLAT };

static const double LEAST_MAX_DRIFT = 8000, LEAST_NM = 0.01, MOST_NM = 1e7;

static const klab_flag FLAGS[] = {
    {"--output", OUTPUT + CORRECTED_TABLE, "CORRECTED", "the table again, with the drift subtracted", 'o'},
    {"--drift-out", OUTPUT + DRIFT_FILE, "CSV", "what was subtracted, in nm: frame,x,y[,z]", 0},
    {"--plot", OUTPUT + PICTURE, "FILE", "draw the drift, as .png, .svg or .pdf; needs gnuplot", 0},
    {"--segments", CUT + KLAB_CUT_SEGMENTS, "N", "N time segments with about equal counts (default: from the data)", 0},
    {"--locs-per-segment", CUT + KLAB_CUT_POINTS, "N", "or: about N localisations in each", 0},
    {"--frames-per-segment", CUT + KLAB_CUT_FRAMES, "N", "or: N non-empty frames in each", 0},
    {"--max-drift", MAX_DRIFT, "NM", "look for jumps up to this far, if it is more than 8000", 0},
    {"--target-sigma", TARGET_SIGMA, "NM", "the finest scale (default: from the data)", 0},
    {"--max-uncertainty", MAX_UNCERTAINTY, "NM", "refuse a curve that is less certain (default: 10, of which 5 noise)",
     0},
    {"--x", COLUMN + 0, "COLUMN", "a column's name, or its number from 1 (default: from the header)", 0},
    {"--y", COLUMN + 1, "COLUMN", "likewise", 0},
    {"--z", COLUMN + KLAB_SMLM_Z, "COLUMN", "likewise", 0},
    {"--frame", COLUMN + KLAB_SMLM_FRAME, "COLUMN", "likewise", 0},
    {"--2d", FLAT, NULL, "leave z as it is", 0},
    {"--units", UNITS, "UNIT[,Z_UNIT]", "nm, um, mm, m, angstrom or px (default: the header's, or nm)", 0},
    {"--pixel-size", PIXEL_SIZE, "NM", "for coordinates in pixels", 0},
    KLAB_OVERWRITE_FLAG,
    KLAB_BACKEND_FLAG(KLAB_FASTER_BY_DEFAULT),
    KLAB_DEVICE_FLAG,
    KLAB_QUIET_FLAG("no progress or summary; warnings remain"),
    KLAB_VERSION_FLAG,
    KLAB_HELP_FLAG,
    {0},
};

const char *drift_output_flag(int output) {
    return klab_flag_name(FLAGS, OUTPUT + output);
}

const char *drift_cut_flag(klab_cut cut) {
    return klab_flag_name(FLAGS, CUT + (int)cut);
}

static klab_status parse_length(int id, const char *text, double *nm) {
    if (klab_failed(klab_parse_real(text, nm)) || *nm < LEAST_NM || *nm > MOST_NM)
        return KLAB_FAIL(KLAB_INVALID, "%s must be a number of nm from %g to %.0f, not '%s'", klab_flag_name(FLAGS, id),
                         LEAST_NM, MOST_NM, text);
    return klab_ok();
}

static klab_status parse_cut(drift_options *options, klab_cut cut, const char *text) {
    if (options->amount != 0 && options->cut != cut)
        return KLAB_FAIL(KLAB_INVALID, "give %s or %s, not both", drift_cut_flag(options->cut), drift_cut_flag(cut));
    options->cut = cut;
    return klab_parse_count(drift_cut_flag(cut), text, cut == KLAB_CUT_SEGMENTS ? 2 : 1, INT32_MAX, &options->amount);
}

static klab_status take_setting(drift_options *options, int id, const char *value) {
    switch (id) {
    case MAX_DRIFT:
        return parse_length(id, value, &options->max_drift);
    case TARGET_SIGMA:
        return parse_length(id, value, &options->target_sigma);
    case MAX_UNCERTAINTY:
        return parse_length(id, value, &options->max_uncertainty);
    case PIXEL_SIZE:
        return parse_length(id, value, &options->hints.pixel_size);
    case UNITS:
        options->hints.units = value;
        return klab_check_units(value);
    default:
        options->hints.ignores_z = true;
        return klab_ok();
    }
}

static klab_status take_flag(void *context, int id, const char *value) {
    drift_options *options = context;
    if (id == KLAB_OPERAND && options->input)
        return KLAB_FAIL(KLAB_INVALID, "'%s' is one table too many; name the output with -o", value);
    if (id == KLAB_OPERAND)
        options->input = value;
    else if (id < CUT)
        options->outputs[id - OUTPUT] = value;
    else if (id < COLUMN)
        return parse_cut(options, (klab_cut)(id - CUT), value);
    else if (id < MAX_DRIFT)
        options->hints.columns[id - COLUMN] = value;
    else
        return take_setting(options, id, value);
    return klab_ok();
}

klab_status drift_options_parse(drift_options *options, int count, char *const *arguments) {
    *options = (drift_options){0};
    KLAB_TRY(klab_app_parse(&options->common, FLAGS, count, arguments, take_flag, options));
    if (klab_app_only_describes(&options->common))
        return klab_ok();
    if (!options->input)
        return KLAB_FAIL(KLAB_INVALID, "name a table of localisations");
    if (!options->outputs[CORRECTED_TABLE] && !options->outputs[DRIFT_FILE] && !options->outputs[PICTURE])
        return KLAB_FAIL(KLAB_INVALID, "name the corrected table with -o, or give --drift-out or --plot");
    if (options->hints.ignores_z && options->hints.columns[KLAB_SMLM_Z])
        return KLAB_FAIL(KLAB_INVALID, "give --z or --2d, not both");
    options->max_drift = fmax(options->max_drift, LEAST_MAX_DRIFT);
    return options->outputs[PICTURE] ? klab_gnuplot_format(options->outputs[PICTURE], &options->picture_format)
                                     : klab_ok();
}

void drift_options_help(GString *help) {
    g_string_append(help, "Finds the drift in a table of localisations, and subtracts it.\n\n"
                          "Usage: klab-drift TABLE -o CORRECTED [--drift-out CSV] [--plot FILE] [flags]\n\n"
                          "TABLE is delimited text with x, y, perhaps z, and the frame, or Picasso's HDF5.\n"
                          "Only its coordinates change. "
                          "The drift is zero in the first frame.\n\"-\" is standard input or output.\n\n");
    klab_flags_help(FLAGS, help);
    g_string_append(help, "\nExit status: 0 done; 1 the GPU or gnuplot failed; 2 bad usage, input or output;\n"
                          "3 the table supports no drift curve.\n");
}
