/* Running klab-elastic in a test: editing a config, and comparing the fields that come out. */
#ifndef KLAB_TESTS_ELASTIC_RUNS_H
#define KLAB_TESTS_ELASTIC_RUNS_H

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/support.h"

#define ELASTIC in_build("klab-elastic"), "--backend", klab_backend_name(test_backend())

/* Runs config.json. More flags may follow the folder for the fields. */
#define solve(status, ...) expect_exit(status, ELASTIC, "config.json", "--out", __VA_ARGS__)

static const struct {
    const char *name;
    int more_columns, more_rows;
} FIELDS[] = {{"P", 0, 0}, {"tauXX", 0, 0}, {"tauYY", 0, 0}, {"tauXY", -1, -1}, {"Ux", 1, 0}, {"Uy", 0, 1}};

static inline void copy_file(const char *from, const char *to) {
    size_t bytes = 0;
    const char *contents = read_file(from, &bytes);
    write_file(to, contents, bytes);
}

/* Changes config.json by JSON members, written with single quotes. A null removes its key. */
static inline void configure(const char *members) {
    char *text = (char *)test_format("{%s}", members);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    json_t *config = json_load_file("config.json", 0, NULL);
    json_t *changes = json_loads(text, 0, NULL);
    require(config && changes, "bad JSON: %s", text);
    for (void *at = json_object_iter(changes); at; at = json_object_iter_next(changes, at)) {
        if (json_is_null(json_object_iter_value(at)))
            json_object_del(config, json_object_iter_key(at));
        else
            json_object_set(config, json_object_iter_key(at), json_object_iter_value(at));
    }
    assert_int_equal(json_dump_file(config, "config.json", 0), 0);
    json_decref(config);
    json_decref(changes);
}

/* The author's set-up on n x n cells, with all that can be derived left out. */
static inline void use_round_pore(size_t n, double porosity, const char *load) {
    int8_t *mask = test_memory(n * n);
    float *k = test_memory(n * n * sizeof *k);
    float *g = test_memory(n * n * sizeof *g);
    for (size_t cell = 0; cell < n * n; cell++) {
        const size_t row = cell / n;
        const double x = (double)(cell % n) / (double)(n - 1) - 0.5;
        const double y = (double)row / (double)(n - 1) - 0.5;
        mask[cell] = (int8_t)(x * x + y * y >= porosity / M_PI);
        k[cell] = mask[cell] ? 1 : 0.01F;
        g[cell] = 0.01F * k[cell];
    }
    write_file("matrix.dat", mask, n * n);
    write_file("K.dat", k, n * n * sizeof *k);
    write_file("G.dat", g, n * n * sizeof *g);
    write_file("config.json", "{}", 2);
    configure(test_format("'matrix': 'matrix.dat', 'K': 'K.dat', 'G': 'G.dat', 'mesh_size': [%zu, %zu], 'rho0': 1, "
                          "'phys_size': [20, 20], 'niter': 1e5, 'eiter': 1e-10, 'output_step': 500, "
                          "'load_value': -1.5e-5, 'load_type': %s",
                          n, n, load));
}

/* Copies a golden run's inputs into the working folder, with the original's corner mask. Returns its own folder. */
static inline const char *use_golden(const char *name) {
    const char *folder = in_source(test_format("tests/golden/elastic/%s", name));
    const char *const inputs[] = {"config.json", "matrix.dat", "K.dat", "G.dat"};
    for (size_t i = 0; i < KLAB_LENGTH(inputs); i++)
        copy_file(test_format("%s/%s", folder, inputs[i]), inputs[i]);
    configure("'corner_mask': 'original'");
    return folder;
}

/* Copies a config and a map of tests/apps/elastic into the working folder. */
static inline void use_sample(const char *config, const char *map) {
    copy_file(in_source(test_format("tests/apps/elastic/%s", config)), "config.json");
    copy_file(in_source(test_format("tests/apps/elastic/%s", map)), map);
    configure(test_format("'matrix': '%s'", map));
}

typedef struct field {
    const double *values;
    size_t count;
} field;

static inline field read_field(const char *folder, const char *name, size_t nx, size_t slab) {
    size_t bytes = 0;
    const void *values = read_file(test_format("%s/%s_%zu_p%zu.dat", folder, name, nx, slab), &bytes);
    return (field){values, bytes / sizeof(double)};
}

static inline double peak_of(field values) {
    double peak = 0;
    for (size_t i = 0; i < values.count; i++)
        peak = fmax(peak, fabs(values.values[i]));
    return peak;
}

/* `share` is of each field's peak. */
static inline void assert_same_fields(const char *got, const char *want, size_t nx, size_t slab, double share) {
    for (size_t i = 0; i < KLAB_LENGTH(FIELDS); i++) {
        const field ours = read_field(got, FIELDS[i].name, nx, slab);
        const field theirs = read_field(want, FIELDS[i].name, nx, slab);
        assert_int_equal(ours.count, theirs.count);
        assert_all_near(ours.values, theirs.values, theirs.count, share * peak_of(theirs));
    }
}

static inline double number_after(const char *text, const char *label) {
    assert_contains(text, label);
    return strtod(strstr(text, label) + strlen(label), NULL);
}

/* The same lines up to the timing, but for the last digits of their errors. */
static inline void assert_same_iterations(const char *got, const char *want) {
    const char *const label = "error = ";
    for (const char *error = NULL; (error = strstr(want, label));) {
        assert_int_equal(strncmp(got, want, (size_t)(error - want)), 0);
        assert_near(number_after(got, label), number_after(want, label), 1e-5 * number_after(want, label));
        got = strchrnul(strstr(got, label), '\n');
        want = strchrnul(error, '\n');
    }
    assert_int_equal(strncmp(got, want, (size_t)(strstr(want, "time       : ") - want) + strlen("time       : ")), 0);
}

#endif
