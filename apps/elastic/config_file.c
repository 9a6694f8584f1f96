#include "apps/elastic/config_file.h"

#include <float.h>
#include <jansson.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/device/numbers.h"
#include "base/io/files.h"
#include "base/io/names.h"

static const char KEYS[] = "niter eiter mesh_size output_step load_value load_type devices matrix K G dt dx dy "
                           "phys_size dampx dampy rho0 coh corner_mask pore threshold";

/* What a number may be. */
typedef struct rule {
    const char *words;
    double min, max;
    bool is_whole;
} rule;

static const rule ANY = {"a number", -DBL_MAX, DBL_MAX, false};
static const rule POSITIVE = {"a positive number", DBL_MIN, DBL_MAX, false};
static const rule NOT_NEGATIVE = {"a number that is not negative", 0, DBL_MAX, false};
static const rule MODULUS = {"a file's name, or a number from 0 to 3.4e38", 0, FLT_MAX, false};
static const rule COUNT = {"a whole number from 1 to 1e15", 1, 1e15, true};
static const rule EXTENT = {"a whole number from 2 to 2e9", 2, 2e9, true};
static const rule DEVICE = {"a device's index from 0, or a list of them", 0, INT_MAX, true};

static klab_status refuse(const char *key, const char *expected, const json_t *value) {
    if (!value)
        return KLAB_FAIL(KLAB_INVALID, "the key \"%s\" is missing: it must be %s", key, expected);
    g_autofree char *shown = json_dumps(value, JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    return KLAB_FAIL(KLAB_INVALID, "\"%s\" must be %s, not %.80s", key, expected, shown ? shown : "that");
}

static bool obeys(const json_t *value, rule wanted) {
    const double number = json_number_value(value);
    return json_is_number(value) && number >= wanted.min && number <= wanted.max &&
           (!wanted.is_whole || number == floor(number));
}

static klab_status read_number(const json_t *root, const char *key, rule wanted, double *number) {
    const json_t *value = json_object_get(root, key);
    *number = json_number_value(value);
    return obeys(value, wanted) ? klab_ok() : refuse(key, wanted.words, value);
}

static klab_status read_optional(const json_t *root, const char *key, rule wanted, double *number) {
    *number = NAN;
    return json_object_get(root, key) ? read_number(root, key, wanted, number) : klab_ok();
}

static klab_status read_count(const json_t *root, const char *key, size_t *count) {
    double number = 0;
    KLAB_TRY(read_number(root, key, COUNT, &number));
    *count = (size_t)number;
    return klab_ok();
}

static klab_status read_list(const json_t *root, const char *key, rule wanted, size_t count, double *numbers) {
    const json_t *list = json_object_get(root, key);
    bool is_good = json_array_size(list) == count;
    for (size_t i = 0; i < count; i++) {
        is_good = is_good && obeys(json_array_get(list, i), wanted);
        numbers[i] = json_number_value(json_array_get(list, i));
    }
    KLAB_LOCAL_TEXT(expected);
    g_string_append_printf(expected, "a list of %zu, each %s", count, wanted.words);
    return is_good ? klab_ok() : refuse(key, expected->str, list);
}

static klab_status read_modulus(const json_t *root, const char *key, elastic_modulus *modulus) {
    *modulus = (elastic_modulus){.key = key, .path = json_string_value(json_object_get(root, key))};
    return modulus->path ? klab_ok() : read_number(root, key, MODULUS, &modulus->value);
}

static klab_status read_material(const json_t *root, elastic_config *config) {
    config->matrix = json_string_value(json_object_get(root, "matrix"));
    if (!config->matrix)
        return refuse("matrix", "a file's name", json_object_get(root, "matrix"));
    KLAB_TRY(read_optional(root, "pore", ANY, &config->pore));
    KLAB_TRY(read_optional(root, "threshold", ANY, &config->threshold));
    if (!isnan(config->pore) && !isnan(config->threshold))
        return KLAB_FAIL(KLAB_INVALID, "give \"pore\" or \"threshold\", not both");
    KLAB_TRY(read_modulus(root, "K", &config->k));
    KLAB_TRY(read_modulus(root, "G", &config->g));
    KLAB_TRY(read_number(root, "rho0", POSITIVE, &config->problem.rho0));
    double cohesion = 0; /* The original reads it and never uses it. */
    KLAB_TRY(read_optional(root, "coh", ANY, &cohesion));

    const json_t *corner = json_object_get(root, "corner_mask");
    const char *name = json_is_string(corner) ? json_string_value(corner) : "";
    if (strcmp(name, "original") == 0)
        config->problem.corner_mask = KLAB_ELASTIC_CORNER_ORIGINAL;
    else if (corner && strcmp(name, "any") != 0)
        return refuse("corner_mask", "\"any\" or \"original\"", corner);
    return klab_ok();
}

static klab_status read_grid(const json_t *root, elastic_config *config) {
    double cells[2] = {0};
    if (json_object_get(root, "mesh_size"))
        KLAB_TRY(read_list(root, "mesh_size", EXTENT, 2, cells));
    config->problem.nx = (size_t)cells[0];
    config->problem.ny = (size_t)cells[1];
    KLAB_TRY(read_list(root, "phys_size", POSITIVE, 2, config->length));
    KLAB_TRY(read_optional(root, "dx", POSITIVE, &config->problem.dx));
    return read_optional(root, "dy", POSITIVE, &config->problem.dy);
}

static klab_status read_load(const json_t *root, elastic_config *config) {
    double value = 0;
    KLAB_TRY(read_number(root, "load_value", ANY, &value));
    KLAB_TRY(read_list(root, "load_type", ANY, STRAINS, config->strain));
    for (size_t i = 0; i < STRAINS; i++)
        config->strain[i] *= value;
    return klab_ok();
}

static klab_status read_iteration(const json_t *root, elastic_config *config) {
    KLAB_TRY(read_count(root, "niter", &config->niter));
    KLAB_TRY(read_count(root, "output_step", &config->output_step));
    KLAB_TRY(read_number(root, "eiter", NOT_NEGATIVE, &config->eiter));
    KLAB_TRY(read_optional(root, "dt", POSITIVE, &config->problem.dt));
    KLAB_TRY(read_optional(root, "dampx", NOT_NEGATIVE, &config->problem.dampx));
    return read_optional(root, "dampy", NOT_NEGATIVE, &config->problem.dampy);
}

static klab_status read_devices(const json_t *root, elastic_config *config) {
    const json_t *given = json_object_get(root, "devices");
    config->names_devices = given != NULL;
    config->device_count = klab_max(json_array_size(given), 1);
    config->devices = calloc(config->device_count, sizeof *config->devices);
    if (!config->devices)
        return KLAB_OUT_OF_MEMORY;
    for (size_t i = 0; given && i < config->device_count; i++) {
        const json_t *index = json_is_array(given) ? json_array_get(given, i) : given;
        if (!obeys(index, DEVICE))
            return refuse("devices", DEVICE.words, given);
        config->devices[i] = (int)json_number_value(index);
    }
    return klab_ok();
}

/* A misspelt optional key would otherwise be derived in silence. */
static klab_status refuse_unknown_keys(json_t *root) {
    KLAB_LOCAL_WORDS(known);
    klab_words_split(known, KEYS, ' ');
    for (void *at = json_object_iter(root); at; at = json_object_iter_next(root, at))
        if (klab_words_find(known, json_object_iter_key(at)) < 0)
            return klab_unknown_name("key", json_object_iter_key(at), known);
    return klab_ok();
}

static klab_status parse(elastic_config *config, const GString *text, bool has_unit_loads) {
    const size_t mark = strncmp(text->str, "\xef\xbb\xbf", 3) == 0 ? 3 : 0; /* As Windows saves UTF-8. */
    json_error_t error;
    json_t *root =
        json_loadb(text->str + mark, text->len - mark, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &error);
    config->document = root;
    if (!root)
        return KLAB_FAIL(KLAB_INVALID, "line %d, column %d: %s", error.line, error.column, error.text);
    if (!json_is_object(root))
        return KLAB_FAIL(KLAB_INVALID, "it must hold a JSON object");
    KLAB_TRY(refuse_unknown_keys(root));
    KLAB_TRY(read_material(root, config));
    KLAB_TRY(read_grid(root, config));
    KLAB_TRY(has_unit_loads ? klab_ok() : read_load(root, config));
    KLAB_TRY(read_iteration(root, config));
    if (has_unit_loads && config->eiter == 0)
        return KLAB_FAIL(KLAB_INVALID,
                         "--moduli needs each load to converge, so \"eiter\" must be positive, such as 1e-10");
    return read_devices(root, config);
}

klab_status elastic_config_read(elastic_config *config, const char *path, bool has_unit_loads) {
    *config = (elastic_config){0};
    KLAB_LOCAL_TEXT(text);
    KLAB_TRY(klab_file_read(path, text));
    const klab_status status = parse(config, text, has_unit_loads);
    return klab_failed(status) ? KLAB_FAIL(KLAB_INVALID, "%s: %s", path, status.message) : status;
}

void elastic_config_free(elastic_config *config) {
    json_decref(config->document);
    free(config->devices);
    *config = (elastic_config){0};
}
