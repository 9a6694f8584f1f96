#include "apps/gfc/options.h"

#include "base/io/values.h"

enum { COMPRESS, DECOMPRESS, OUTPUT, DIM, CHUNKS, BATCH, VERBOSE };
enum { MAX_OPERANDS = 3, MAX_BATCH_BYTES = 1 << 30 };

static const klab_flag FLAGS[] = {
    {"--compress", COMPRESS, NULL, "raw little-endian doubles in, a GFC stream with a checksum out", 'c'},
    {"--decompress", DECOMPRESS, NULL, "the reverse; a checksum is verified if there is one", 'd'},
    {"--output", OUTPUT, "OUT", "write this file, whole or not at all (default: standard output)", 'o'},
    KLAB_OVERWRITE_FLAG,
    {"--dim", DIM, "D", "with -c: the data is D interleaved fields, 1 to 32 (default: 1)", 0},
    {"--chunks", CHUNKS, "N", "with -c: the number of chunks (default: from the size)", 0},
    KLAB_BACKEND_FLAG(KLAB_FASTER_BY_DEFAULT),
    {"--batch", BATCH, "BYTES", "raw bytes to work on at a time, such as 2^24; at least one chunk", 0},
    {"--verbose", VERBOSE, NULL, "report the layout, the ratio and the back end on standard error", 'v'},
    KLAB_VERSION_FLAG,
    KLAB_HELP_FLAG,
    {0},
};

typedef struct parser {
    gfc_options *options;
    bool decompresses;
    const char *operands[MAX_OPERANDS];
    size_t operand_count;
} parser;

static klab_status parse_int(const char *what, const char *text, int max, int *value) {
    int64_t parsed = 0;
    KLAB_TRY(klab_parse_bounded(what, text, 1, max, &parsed));
    *value = (int)parsed;
    return klab_ok();
}

static klab_status take_flag(void *context, int id, const char *value) {
    parser *state = context;
    gfc_options *options = state->options;
    switch (id) {
    case KLAB_OPERAND:
        if (state->operand_count == MAX_OPERANDS)
            return KLAB_FAIL(KLAB_INVALID, "'%s' is one argument too many", value);
        state->operands[state->operand_count++] = value;
        return klab_ok();
    case OUTPUT:
        options->output = value;
        return klab_ok();
    case DIM:
        return parse_int("--dim", value, KLAB_GFC_MAX_DIM, &options->problem.dim);
    case CHUNKS:
        return klab_parse_count("--chunks", value, 1, KLAB_GFC_MAX_BLOCKS * KLAB_GFC_MAX_WARPS,
                                &options->problem.chunks);
    case BATCH:
        return klab_parse_count("--batch", value, 1, MAX_BATCH_BYTES, &options->batch_bytes);
    default:
        options->compresses |= id == COMPRESS;
        state->decompresses |= id == DECOMPRESS;
        options->is_verbose |= id == VERBOSE;
        return klab_ok();
    }
}

/* BLOCKS WARPS [DIM] */
static klab_status take_original_form(const parser *state) {
    klab_gfc_problem *problem = &state->options->problem;
    state->options->compresses = state->options->has_original_form = true;
    if (state->operand_count < 2)
        return KLAB_FAIL(KLAB_INVALID, "give -c or -d with a file, or both BLOCKS and WARPS");
    KLAB_TRY(parse_int("BLOCKS", state->operands[0], KLAB_GFC_MAX_BLOCKS, &problem->blocks));
    KLAB_TRY(parse_int("WARPS", state->operands[1], KLAB_GFC_MAX_WARPS, &problem->warps));
    if (state->operand_count == 2)
        return klab_ok();
    if (problem->dim != 0)
        return KLAB_FAIL(KLAB_INVALID, "give DIM or --dim, not both");
    return parse_int("DIM", state->operands[2], KLAB_GFC_MAX_DIM, &problem->dim);
}

static klab_status take_operands(const parser *state) {
    gfc_options *options = state->options;
    if (options->compresses && state->decompresses)
        return KLAB_FAIL(KLAB_INVALID, "give -c or -d, not both");
    if (!options->compresses && !state->decompresses && state->operand_count > 0)
        return take_original_form(state);
    if (state->operand_count > 1)
        return KLAB_FAIL(KLAB_INVALID, "-c and -d take one input; name the output with -o");
    if (!options->compresses && (options->problem.dim != 0 || options->problem.chunks != 0))
        return KLAB_FAIL(KLAB_INVALID, "--dim and --chunks go with -c: a stream's header has its own");
    options->input = state->operands[0];
    return klab_ok();
}

klab_status gfc_options_parse(gfc_options *options, int count, char *const *arguments) {
    *options = (gfc_options){0};
    parser state = {.options = options};
    KLAB_TRY(klab_app_parse(&options->common, FLAGS, count, arguments, take_flag, &state));
    if (klab_app_only_describes(&options->common))
        return klab_ok();
    KLAB_TRY(take_operands(&state));
    return klab_gfc_validate(&options->problem);
}

void gfc_options_help(GString *help) {
    g_string_append(help, "Lossless compression of doubles, in the GFC format.\n\n"
                          "Usage: klab-gfc -c|-d [IN] [-o OUT]\n"
                          "       klab-gfc BLOCKS WARPS [DIM] < raw > stream\n"
                          "       klab-gfc < stream > raw\n\n"
                          "The last two are the original's forms. BLOCKS and WARPS are 1 to 255, and their product is\n"
                          "the number of chunks. That form writes no checksum. IN is standard input by default.\n\n");
    klab_flags_help(FLAGS, help);
    g_string_append(help, "\nExit status: 0 done; 1 the GPU failed; 2 bad usage, input or output.\n");
}
