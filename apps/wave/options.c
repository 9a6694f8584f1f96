#include "apps/wave/options.h"

#include "base/device/numbers.h"
#include "base/io/files.h"
#include "base/io/values.h"

enum { ROWS, COLUMNS, STEPS, INTERVAL, DT, OUT, PLOT };

static const int64_t MAX_EXTENT = 2000000000, MAX_STEPS = 1000000000000000;

static const klab_flag FLAGS[] = {
    [ROWS] = {"--rows", ROWS, "M", "rows of the grid (default: 128)", 0},
    {"--cols", COLUMNS, "N", "columns of the grid (default: 128)", 0},
    {"--steps", STEPS, "N", "the last iteration (default: 1000000)", 0},
    {"--snapshot-every", INTERVAL, "N", "save the field at each multiple of N (default: 1000)", 0},
    {"--dt", DT, "DT", "the time step (default: the stability limit, 1 / sqrt 2; on tiny grids 99% of it)", 0},
    {"--out", OUT, "DIR", "the snapshots' folder (default: data)", 'o'},
    {"--plot", PLOT, "FILE", "the last snapshot as .png, .svg or .pdf, or the run as .gif; needs gnuplot", 0},
    KLAB_OVERWRITE_FLAG,
    KLAB_BACKEND_FLAG(KLAB_FASTER_BY_DEFAULT),
    KLAB_DEVICE_FLAG,
    KLAB_QUIET_FLAG("no progress or report"),
    KLAB_VERSION_FLAG,
    KLAB_HELP_FLAG,
    {0},
};

/* Each point is a polygon, which costs bytes in a vector format, and time in every frame of an animation. */
static const wave_picture_format FORMATS[] = {
    {"png", "pngcairo", 256, 1},
    {"svg", "svg", 128, 1},
    {"pdf", "pdfcairo", 128, 1},
    {"gif", "gif", 128, 101},
};

static klab_status parse_dt(const char *text, double *dt) {
    if (klab_failed(klab_parse_real(text, dt)) || *dt <= 0)
        return KLAB_FAIL(KLAB_INVALID, "--dt must be a positive number, not '%s'", text);
    /* The limit is the same for every size of grid. */
    const klab_wave_problem problem = {.nx = 2, .ny = 2, .dt = *dt};
    if (!klab_failed(klab_wave_validate(&problem)))
        return klab_ok();
    KLAB_LOCAL_TEXT(limit);
    klab_text_add_number(limit, klab_wave_stable_dt(&problem));
    return KLAB_FAIL(KLAB_INVALID, "--dt %s is unstable: the limit is %s", text, limit->str);
}

static klab_status parse_picture(wave_options *options, const char *path) {
    for (size_t i = 0; i < KLAB_LENGTH(FORMATS); i++) {
        if (klab_has_ending(path, FORMATS[i].ending)) {
            options->picture = path;
            options->format = &FORMATS[i];
            return klab_ok();
        }
    }
    return KLAB_FAIL(KLAB_INVALID, "--plot needs a name that ends in .png, .svg, .pdf or .gif, not '%s'", path);
}

static klab_status take_flag(void *context, int id, const char *value) {
    wave_options *options = context;
    switch (id) {
    case KLAB_OPERAND:
        return KLAB_FAIL(KLAB_INVALID, "'%s' is not a flag; name the snapshots' folder with --out", value);
    case ROWS:
        return klab_parse_count(FLAGS[id].name, value, 2, MAX_EXTENT, &options->rows);
    case COLUMNS:
        return klab_parse_count(FLAGS[id].name, value, 2, MAX_EXTENT, &options->columns);
    case STEPS:
        return klab_parse_count(FLAGS[id].name, value, 0, MAX_STEPS, &options->steps);
    case INTERVAL:
        return klab_parse_count(FLAGS[id].name, value, 1, MAX_STEPS, &options->interval);
    case DT:
        return parse_dt(value, &options->dt);
    case OUT:
        options->folder = value;
        return *value ? klab_ok() : KLAB_FAIL(KLAB_INVALID, "--out needs a folder's name");
    default:
        return parse_picture(options, value);
    }
}

/* The original's time step is the stability limit, where a checkerboard grows without bound. The pulse holds one of
 * about exp(-0.6 (rows + columns)), which is below rounding from this sum on. */
static double default_dt(const wave_options *options) {
    enum { SMOOTH_PULSE_SIDES = 64 };
    const klab_wave_problem problem = {0};
    return options->rows + options->columns >= SMOOTH_PULSE_SIDES ? klab_wave_stable_dt(&problem)
                                                                  : klab_wave_default_dt(&problem);
}

klab_status wave_options_parse(wave_options *options, int count, char *const *arguments) {
    *options = (wave_options){.rows = 128, .columns = 128, .steps = 1000000, .interval = 1000, .folder = "data"};
    KLAB_TRY(klab_app_parse(&options->common, FLAGS, count, arguments, take_flag, options));
    options->dt = options->dt > 0 ? options->dt : default_dt(options);
    return klab_ok();
}

void wave_options_help(GString *help) {
    g_string_append(help, "Follows a pulse in a pool with reflecting walls, by the 2-D wave equation.\n\n"
                          "Usage: klab-wave [flags]\n\n"
                          "The snapshots are DIR/00000.dat and on: M rows of N raw doubles. They replace those of an\n"
                          "earlier run of the same grid, if it has no more of them.\n\n");
    klab_flags_help(FLAGS, help);
    g_string_append(help, "\nExit status: 0 done; 1 the GPU or gnuplot failed; 2 bad usage or output, or no memory.\n");
}
