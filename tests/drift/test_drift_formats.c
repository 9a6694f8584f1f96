/* The tables of rapidSTORM and Picasso, or the message of a build without their libraries. */
#include <string.h>
#if KLAB_HAVE_HDF5
#include <hdf5.h>
#endif

#include "tests/drift/movies.h"

#define on_cpu(status, ...) run_drift(status, "--backend", "cpu", __VA_ARGS__)
#define assert_refused(words, ...) assert_contains(on_cpu(2, __VA_ARGS__).err, words)

static void write_text(const char *path, const char *text) {
    write_file(path, text, strlen(text));
}

static double drift_in_x(size_t row) {
    KLAB_LOCAL_TABLE(drift);
    assert_ok(klab_table_read(&drift, "drift"));
    return klab_table_number(&drift, row, "x");
}

#if KLAB_HAVE_EXPAT
static void the_xml_of_rapidstorm_names_columns_and_units(void **state) {
    (void)state;
    const char *raw = read_file(in_source("tests/drift/inputs/rapidstorm.txt"), NULL);
    const char *rows = strchr(raw, '\n');
    write_text("in", raw);
    on_cpu(0, "in", "--segments", "4", "--drift-out", "drift", "-o", "out");
    assert_near(drift_in_x(79), 60, 2);
    assert_memory_equal(read_file("out", NULL), raw, (size_t)(rows - raw) + 1);

    write_text("in", test_format("# <localizations><field identifier='Position-1-0' unit='nanometer'/>"
                                 "<field identifier='Position-0-0' unit='nanometer' semantic='x y &amp; frame'/>"
                                 "<field identifier='ImageNumber-0-0'/></localizations>%s",
                                 rows));
    assert_contains(on_cpu(0, "in", "--drift-out", "drift").err, "x is 'x [nanometer]' (column 2)");
    assert_near(drift_in_x(79), 0, 4);
    write_text("in", test_format("# <localizations><field semantic='x-position' unit='pixel'/><field unit='pixel' "
                                 "semantic='y-position'/><field semantic='frame number'/></localizations>%s",
                                 rows));
    assert_refused("is in pixels", "in", "--drift-out", "drift");
    write_text("in", test_format("# <localizations><field identifier='Position-0-0'%s", rows));
    assert_refused("XML header is damaged", "in", "--drift-out", "drift");
    write_text("in", test_format("# <localizations><field/><localizations/></localizations>%s", rows));
    assert_refused("rapidSTORM's tracks", "in", "--drift-out", "drift");
}
#else
static void the_xml_of_rapidstorm_names_columns_and_units(void **state) {
    (void)state;
    write_text("in", read_file(in_source("tests/drift/inputs/rapidstorm.txt"), NULL));
    assert_refused("libexpat1-dev", "in", "--drift-out", "drift");
    on_cpu(0, "in", "--segments", "4", "--drift-out", "drift", "--x", "1", "--y", "2", "--frame", "3");
    assert_near(drift_in_x(79), 60, 2);
}
#endif

#if KLAB_HAVE_HDF5
enum { FRAMES = 200, ROWS = 5 * FRAMES, PIXEL = 130 };

typedef struct row {
    uint32_t frame;
    float x, y, photons, z;
} row;

static const char YAML[] = "Frames: 200\nPixelsize: 160\nShape: !!python/tuple\n- 64\nCamera: {Pixelsize: 6500}\n"
                           "---\nPixelsize: 130\nROI: {Pixelsize: 1}";

static hid_t row_type(void) {
    const hid_t type = H5Tcreate(H5T_COMPOUND, sizeof(row));
    const char *const names[] = {"frame", "x", "y", "photons", "z"};
    for (size_t i = 0; i < KLAB_LENGTH(names); i++)
        H5Tinsert(type, names[i], i * sizeof(float), i == 0 ? H5T_NATIVE_UINT32 : H5T_NATIVE_FLOAT);
    return type;
}

/* `json` may be NULL. */
static const row *write_picasso(const char *path, const char *table, const char *json) {
    unsigned short seed[3] = {1, 2, 3};
    row *rows = test_memory(ROWS * sizeof *rows);
    for (int i = 0; i < ROWS; i++) {
        const int frame = i / 5;
        double at[3] = {i % 20 * 370, i * i % 20 * 290, i % 4 * 100};
        for (int axis = 0; axis < 3; axis++)
            at[axis] += true_drift(axis, (double)frame / FRAMES) + 10 * erand48(seed);
        rows[i] = (row){(uint32_t)frame, (float)(at[0] / PIXEL), (float)(at[1] / PIXEL), (float)i, (float)at[2]};
    }
    rows[ROWS - 1].z = NAN;
    const hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    const hid_t space = H5Screate_simple(1, &(hsize_t){ROWS}, NULL);
    hid_t dataset = H5Dcreate2(file, table, row_type(), space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    assert_true(H5Dwrite(dataset, row_type(), H5S_ALL, H5S_ALL, H5P_DEFAULT, rows) >= 0);
    if (json) {
        const hid_t string = H5Tcopy(H5T_C_S1);
        H5Tset_size(string, H5T_VARIABLE);
        dataset = H5Dcreate2(file, "metadata", string, H5Screate(H5S_SCALAR), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
        assert_true(H5Dwrite(dataset, string, H5S_ALL, H5S_ALL, H5P_DEFAULT, &json) >= 0);
    }
    H5close();
    return rows;
}

static void assert_corrected(const char *path, const row *raw) {
    row *rows = test_memory(ROWS * sizeof *rows);
    const hid_t dataset = H5Dopen2(H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT), "locs", H5P_DEFAULT);
    assert_true(H5Tequal(H5Dget_type(dataset), row_type()) > 0);
    assert_true(H5Dread(dataset, row_type(), H5S_ALL, H5S_ALL, H5P_DEFAULT, rows) >= 0);
    H5close();
    KLAB_LOCAL_TABLE(drift);
    assert_ok(klab_table_read(&drift, "drift"));
    assert_near(klab_table_number(&drift, FRAMES - 1, "x"), 100, 3);
    assert_near(klab_table_number(&drift, FRAMES - 1, "z"), -60, 3);
    for (int i = 0; i < ROWS; i++) {
        assert_true(rows[i].frame == raw[i].frame && rows[i].photons == raw[i].photons);
        assert_near((raw[i].x - rows[i].x) * PIXEL, klab_table_number(&drift, raw[i].frame, "x"), 1e-3);
        assert_near((raw[i].y - rows[i].y) * PIXEL, klab_table_number(&drift, raw[i].frame, "y"), 1e-3);
        if (i < ROWS - 1)
            assert_near(raw[i].z - rows[i].z, klab_table_number(&drift, raw[i].frame, "z"), 1e-3);
    }
    assert_true(isnan(rows[ROWS - 1].z));
}

static void a_table_of_picasso_comes_back_with_its_yaml(void **state) {
    (void)state;
    const row *raw = write_picasso("in.hdf5", "locs", NULL);
    expect_exit(0, "cp", "in.hdf5", "copy.hdf5");
    assert_refused("in.yaml is missing; give their size", "in.hdf5", "-o", "out.hdf5");
    write_text("in.yaml", YAML);
    for (int run = 0; run < 2; run++)
        on_cpu(0, "in.hdf5", "-o", "out.hdf5", "--drift-out", "drift");
    assert_corrected("out.hdf5", raw);
    assert_memory_equal(read_file("out.yaml", NULL), test_format("%s\n---\n", YAML), strlen(YAML) + 5);
    assert_contains(read_file("out.yaml", NULL), "\nGenerated by: klab-drift\n");
    expect_exit(0, "cmp", "in.hdf5", "copy.hdf5");

    assert_refused("--overwrite", "out.hdf5", "-o", "in.hdf5");
    assert_refused("is the input table's metadata", "in.hdf5", "-o", "in.h5", "--overwrite");
    write_text("other.yaml", YAML);
    assert_refused("other.yaml exists", "in.hdf5", "-o", "other.hdf5");
    assert_refused("is HDF5, like the input", "in.hdf5", "-o", "out.csv");
    write_text("in.yaml", "Pixelsize: [130\n");
    assert_refused("in.yaml, line 2", "in.hdf5", "-o", "out.hdf5");
}

static void the_pixel_size_may_be_embedded_or_given(void **state) {
    (void)state;
    const row *raw = write_picasso("in.hdf5", "locs", "[{\"Pixelsize\": 160}, {\"Pixelsize\": 130.0}, {\"A\": null}]");
    write_text("out.yaml", YAML);
    assert_refused("out.yaml would be left", "in.hdf5", "-o", "out.hdf5");
    on_cpu(0, "in.hdf5", "-o", "out.hdf5", "--drift-out", "drift", "--overwrite");
    assert_corrected("out.hdf5", raw);
    assert_false(klab_is_file("out.yaml"));
    write_text("in.yaml", "Frames: 200\n");
    write_picasso("in.hdf5", "locs", NULL);
    assert_refused("in.yaml has no Pixelsize", "in.hdf5", "-o", "out.hdf5");
    on_cpu(0, "in.hdf5", "-o", "out.hdf5", "--drift-out", "drift", "--pixel-size", "130");
    assert_corrected("out.hdf5", raw);
    assert_contains(read_file("out.yaml", NULL), "Pixelsize: 130\n");
}

static void other_hdf5_files_are_refused(void **state) {
    (void)state;
    write_picasso("in.hdf5", "groups", NULL);
    assert_refused("has no table /locs", "in.hdf5", "--drift-out", "drift");
    write_file("cut.hdf5", read_file("in.hdf5", NULL), 3000);
    assert_refused("truncated", "cut.hdf5", "--drift-out", "drift");
}
#else
static void other_hdf5_files_are_refused(void **state) {
    (void)state;
    write_text("in.hdf5", "\x89HDF\r\n\x1a\n");
    assert_refused("built without libhdf5-dev", "in.hdf5", "--drift-out", "drift");
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(the_xml_of_rapidstorm_names_columns_and_units),
        scratch_test(other_hdf5_files_are_refused),
#if KLAB_HAVE_HDF5
        scratch_test(a_table_of_picasso_comes_back_with_its_yaml),
        scratch_test(the_pixel_size_may_be_embedded_or_given),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
