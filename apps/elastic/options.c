#include "apps/elastic/options.h"

enum { MODULI, OUT, PLOT };

static const klab_flag FLAGS[] = {
    KLAB_BACKEND_FLAG(KLAB_FASTER_BY_DEFAULT),
    {"--moduli", MODULI, NULL, "solve the three unit loads, and print the effective stiffness", 0},
    {"--out", OUT, "DIR", "write the fields here (default: the working directory)", 'o'},
    {"--plot", PLOT, NULL, "also draw them, as fields_<Nx>.png; needs gnuplot", 0},
    KLAB_OVERWRITE_FLAG,
    KLAB_QUIET_FLAG("no progress or set-up notes on standard error"),
    KLAB_VERSION_FLAG,
    KLAB_HELP_FLAG,
    {0},
};

static klab_status take_flag(void *context, int id, const char *value) {
    elastic_options *options = context;
    switch (id) {
    case KLAB_OPERAND:
        if (options->config)
            return KLAB_FAIL(KLAB_INVALID, "give one config file, not both %s and %s", options->config, value);
        options->config = value;
        break;
    case MODULI:
        options->finds_moduli = true;
        break;
    case OUT:
        options->writes_fields = true;
        options->folder = value;
        break;
    default:
        options->plots = options->writes_fields = true;
    }
    return klab_ok();
}

klab_status elastic_options_parse(elastic_options *options, int count, char *const *arguments) {
    *options = (elastic_options){.folder = "."};
    KLAB_TRY(klab_app_parse(&options->common, FLAGS, count, arguments, take_flag, options));
    options->writes_fields |= !options->finds_moduli;
    if (!options->config && !klab_app_only_describes(&options->common))
        return KLAB_FAIL(KLAB_INVALID, "give a config file; see klab-elastic --help");
    return klab_ok();
}

void elastic_options_help(GString *help) {
    g_string_append(help, "Usage: [mpirun -n RANKS] klab-elastic [flags] CONFIG.json\n\n"
                          "Relaxes a porous elastic solid to equilibrium, in plane strain. With --moduli, fields are\n"
                          "written only for --out or --plot, in the folders xx, yy and xy.\n\n");
    klab_flags_help(FLAGS, help);
    g_string_append(help,
                    "\nKeys of the config; those in brackets may be left out:\n"
                    "  matrix                        a PNG, TIFF or PGM image, or a file of raw bytes; 0 is pore\n"
                    "  [pore] or [threshold]         the level that is pore instead, or the one that pores are below\n"
                    "  K, G                          each a number, or a file of raw float32\n"
                    "  mesh_size                     [Nx, Ny] in cells; an image has its own\n"
                    "  phys_size, rho0               [Lx, Ly], and the density\n"
                    "  load_value, load_type         the strains xx, yy and xy are the number times the list\n"
                    "  niter, eiter, output_step     stop after niter, or at a check whose error is below eiter\n"
                    "  [dt, dampx, dampy, dx, dy]    default: derived from the rest\n"
                    "  [devices]                     a GPU's index, or a list with one for each slab\n"
                    "  [corner_mask]                 \"any\" (default), or the lopsided \"original\"\n\n"
                    "Exit status: 0 done; 1 the run diverged or a device failed; 2 bad input or output;\n"
                    "3 it did not converge, so there are fields but no moduli.\n");
}
