/* Tables as people save them: each is read, shifted and compared byte for byte. */
#include <string.h>

#include "apps/drift/tables/table.h"
#include "tests/support/support.h"

#define HINTS(...) (&(const klab_smlm_hints){__VA_ARGS__})

/* Frame 1 stays where it is. */
static void step_drift(const void *context, int64_t frame, double drift[KLAB_SMLM_AXES]) {
    (void)context;
    memcpy(drift, frame == 1 ? (const double[]){0, 0, 0} : (const double[]){1.5, -0.125, 2}, 3 * sizeof *drift);
}

static const char *shifted(const char *bytes, size_t count, const klab_smlm_hints *hints, size_t *written) {
    write_file("in", bytes, count);
    KLAB_LOCAL_SMLM_TABLE(table);
    KLAB_SCOPED(klab_sink_close) klab_sink sink = KLAB_SINK_CLOSED;
    assert_ok(klab_smlm_read(&table, "in", hints));
    assert_ok(klab_sink_open(&sink, "out"));
    assert_ok(klab_smlm_write(&table, step_drift, NULL, &sink));
    assert_ok(klab_sink_commit(&sink));
    return read_file("out", written);
}

/* In `pattern`, {old>new} is a coordinate that changes, and @ is a zero byte. */
static size_t expand(const char *pattern, bool wants_new, char *to) {
    size_t length = 0;
    for (bool keeps = true; *pattern; pattern++) {
        if (strchr("{>}", *pattern))
            keeps = *pattern == '}' || wants_new == (*pattern == '>');
        else if (keeps)
            to[length++] = *pattern == '@' ? '\0' : *pattern;
    }
    return length;
}

static void check(const char *pattern, const klab_smlm_hints *hints) {
    char *before = test_memory(strlen(pattern) + 1);
    char *after = test_memory(strlen(pattern) + 1);
    size_t written = 0;
    const char *got = shifted(before, expand(pattern, false, before), hints, &written);
    require(written == expand(pattern, true, after) && memcmp(got, after, written) == 0, "%s\nbecame\n%s", pattern,
            got);
}

static void refused(const char *pattern, const klab_smlm_hints *hints, const char *words) {
    char *bytes = test_memory(strlen(pattern) + 1);
    write_file("in", bytes, expand(pattern, false, bytes));
    KLAB_LOCAL_SMLM_TABLE(table);
    assert_fails(klab_smlm_read(&table, "in", hints), KLAB_INVALID, words);
}

#define X "{10>8.500}"
#define Y "{20>20.125}"

static void separators_and_line_ends_are_kept(void **state) {
    (void)state;
    check("x,y,frame\n5,6,1\n" X "," Y ",2\n", NULL);
    check("X;Y;FRAME\r\n" X ";" Y ";2\r\n\r\n" X ";" Y ";2", NULL);
    check("frame\tnote\ty\tx\r2\t\t" Y "\t" X "\r", NULL);
    check("  x [nm]   y [nm]  frame\n  " X "    " Y " \t 2  \n", NULL);
    check("x, y, frame\n " X " , " Y " , 2\n", NULL);
    check("x,y,frame,\n" X "," Y ",2\n" X "," Y ",2,,\n", NULL);
    check("\xef\xbb\xbfsep=;\nx;y;frame\n" X ";" Y ";2\n", NULL);
    check("\"x\",\"y\",\"a, b\",\"frame\"\n\"" X "\"," Y ",\"one,\n\"\"two\"\"\",2\n" X "," Y ",5\" disc,2\n", NULL);
}

static void what_surrounds_the_rows_is_kept(void **state) {
    (void)state;
    check("\"Cell 4\n2024,1,5\n# x, y\n\nx,y,frame\n# a, b\n" X "," Y ",2\n#7,8,2\n", NULL);
    check("# x y frame\n" X " " Y " 2\n", NULL);
    check(",x,y,frame\n0," X "," Y ",2\n", NULL);
    check("id,x,y,frame\n#1," X "," Y ",2\n", NULL);
    check("\"x\" \"y\" \"frame\"\n\"1\" " X " " Y " 2\n", NULL);
    check("\"id,\"\"frame\"\",\"\"x [nm]\"\",\"\"y [nm]\"\"\"\n7.0,2001.0," X "," Y "\n", NULL);
    check("First Frame\tNumber Frames\tPosition X [nm]\tPosition Y [nm]\tZ Slice\r\n2\t1\t" X "\t" Y "\t1\r\n"
          "@\r\r\nVoxelSizeX : 0.097 \xb5m\r\r\n\r\nROI List : \r\r\n",
          NULL);
}

static void a_comment_is_not_the_header(void **state) {
    (void)state;
    check("x,y,frame\n# frame,y,x\n% y,x,frame\n" X "," Y ",2\n", NULL);
    check("# frame,y,x\nx,y,frame\n" X "," Y ",2\n", NULL);
    check("# x y frame\n# y before x\n# sorted by frame, y and x\n" X "," Y ",2\n", NULL);
    check("# frame,y,x\na,b,c\n" X "," Y ",2\n", HINTS(.columns = {"1", "2", NULL, "3"}));
    refused("# frame,y,x\nx,y,when\n1,2,3\n", NULL, "name it with --frame");
    refused("# x and y per frame\n1 2 3 4 5\n", NULL, "no header");
    refused("# columns: x y frame\n1 2 3 4\n", NULL, "no header");
    refused("# raw x y frame data\n1 2 3\n", NULL, "no header");
}

#define ROWS "1," X "," Y ",2\n2," X "," Y ",2\n3," X "," Y ",2\n"

static void totals_are_left_as_they_are(void **state) {
    (void)state;
    check("id,x,y,frame\n" ROWS "Total,30,60,6\nMean:,10,20,2.5\nMAX,10,20,2\n" ROWS, NULL);
    check("id,x,y,frame\n" ROWS "6,30,60,6\n", NULL);
    check("id,x,y,frame\n,30,60,6\n" ROWS, NULL);
    check("x,y,frame\n" X "," Y ",2\n10,20,Summe\n", NULL);
    const char *method = "mean," X "," Y ",2\n";
    check(test_format("fit,x,y,frame\n%1$s%1$s%1$s%1$s%1$s%1$s%1$s%1$s", method), NULL);
}

static void numbers_keep_their_mark_and_digits(void **state) {
    (void)state;
    check("x;y;frame\n{10,25>8,750};{20>20,125};2,0\n", NULL);
    check("x;y;frame;width\n{10>8,500};{20>20,125};2;1,5\n", NULL);
    check("x,y,frame\n\"{10,25>8,750}\",{20>\"20,125\"},2\n", NULL);
    check("x,y,frame\n{1.123456789>-0.376543211},{-0.125>0.000},-2\n", NULL);
    check("x,y,frame\n{1.5E3>1498.500},{+2e-4>0.1252},2.001000000000000000e+03\n", NULL);
    check("x,y,z,frame\n" X "," Y ",0,2\n" X "," Y ",0.0,2\n" X "," Y ",,2\n", NULL);
    check("x,y,z,frame\n" X "," Y ",{0>-2.000},2\n" X "," Y ",{7>5.000},2\n" X "," Y ",NaN,2\n1e30," Y ",,2\n3,4,5,\n",
          NULL);
    check("x,y,z,frame\n" X "," Y ",0,2\n" X "," Y ",7,2\n", HINTS(.ignores_z = true));
}

static void units_come_from_the_header_or_the_hints(void **state) {
    (void)state;
    const char *const micrometres[] = {" [um]", " (\xc2\xb5m)", "_\xce\xbcm", " [\xb5m]", "UM", " in microns", "/um"};
    const char *row = "{1>0.998500},{2>2.000125},2\n";
    for (size_t i = 0; i < KLAB_LENGTH(micrometres); i++)
        check(test_format("x%s,y%s,frame\n%s", micrometres[i], micrometres[i], row), NULL);
    check(test_format("x,y,frame\n%s", row), HINTS(.units = "\xc2\xb5m"));
    check(test_format("x [nm],y [nm],frame\n%s", row), HINTS(.units = "um"));
    check("xnm,y_nm,frame\n" X "," Y ",2\n", NULL);
    check("x [\xc3\x85],y [\xc5],frame\n{100>85.00},{200>201.25},2\n", NULL);
    check("x [px],y_pixels,z [nm],t\n{1>0.98500},{2>2.00125},{3>1.000},2\n1,2,4,1\n", HINTS(.pixel_size = 100));
    check("x,y,z,t\n{1>0.99062500},{2>2.00078125},{3>1.000},2\n1,2,4,1\n", HINTS(.units = "px,nm", .pixel_size = 160));
    refused("x [px],y [px],frame\n1,2,3\n", NULL, "--pixel-size");
    refused("x [?m],y [?m],frame\n1,2,3\n", NULL, "unknown unit; give --units");
    refused("x [um],y [um],z,frame\n1,2,3,4\n1,2,4,4\n", NULL, "'z' (column 3) has no unit");
    refused("x,y,z,frame\n1,2,3,4\n1,2,4,4\n", HINTS(.pixel_size = 100), "--units px,nm");
}

static void columns_are_found_or_asked_for(void **state) {
    (void)state;
    check("sigma_x [nm],x [nm],y [nm],sigma_y [nm],time,frame,xc\n1," X "," Y ",1,0.5,2,1\n", NULL);
    check("a,b,c\n" X "," Y ",2\n", HINTS(.columns = {"A", "2", NULL, "c"}));
    check("title\n2," Y "," X "\n", HINTS(.columns = {"3", "2", NULL, "1"}));
    check("x [px],x [nm],y,frame\n1," X "," Y ",2\n", HINTS(.columns = {"x [nm]"}));
    refused("x [px],x [nm],y,frame\n1,2,3,4\n", NULL, "choose with --x");
    refused("x,y,z,z_nm,frame\n1,2,3,4,5\n", NULL, "--z, or give --2d");
    refused("x,y,when\n1,2,3\n", NULL, "name it with --frame. Its columns are 1 x, 2 y, 3 when");
    refused("1,2,3\n", NULL, "no header; give --x, --y and --frame");
    refused("x,y,frame\n1,2,3\n", HINTS(.columns = {"4"}), "--x: in has no column '4'");
    refused("x,y,frame\n1,2,3\n", HINTS(.columns = {"y", "2"}), "--x and --y both name");
}

static void damage_is_refused_with_its_line(void **state) {
    (void)state;
    refused("", NULL, "in is empty");
    refused("PK\3\4", NULL, "save the table as plain CSV");
    refused("Dear all,\n", NULL, "not a table");
    refused("x,y,frame\n", NULL, "no rows");
    refused("x,y,frame\n,,1\n", NULL, "none of its 1 rows");
    refused("x,y,frame\r\n1,2,3\r\n1,2", NULL, "line 3: it has 2 fields, but the table has 3");
    refused("x,y,frame\n1,2,3\n12", NULL, "line 3: it has 1 field,");
    refused("x,y,frame\n1,5,2,5,3\n", NULL, "line 2: it has 5 fields");
    refused("x,y,frame\n1,2,3\nwords\n1,2,3\n", NULL, "line 3");
    refused("x,y,frame\n1,2,3\n@@@@", NULL, "line 3: it has zero bytes");
    refused("x,y,frame\n1,2,3\n1,2x,3\n", NULL, "line 3: 'y' (column 2) is '2x', which is not a number");
    refused("x,y,frame\n1,0x10,3\n", NULL, "is '0x10', which is not a number");
    refused("x,y,frame\n1,2e,3\n", NULL, "is '2e', which is not a number");
    refused("x,y,frame\n1,2,3.5\n", NULL, "not a frame number; --frame");
    refused("x;y;frame\n999.5;2;3\n1,200;2;3\n", NULL, "line 3: 'x' (column 1) is '1,200', which has another decimal");
    refused("x,y,frame,a\n1,2,3,\"a\n1,2,3,b\n", NULL, "line 2: a quote is not closed");
    refused("x,y,frame,a\n1,2,3,\"a\n1,2,3,\"b\n", NULL, "line 2: a quote is not closed");
}

/* More text than one thread parses or writes at a time. */
static const char *many(const char *row) {
    KLAB_LOCAL_TEXT(text);
    while (text->len < 700000)
        g_string_append(text, row);
    return test_format("%s", text->str);
}

static void long_tables_are_the_same_in_pieces(void **state) {
    (void)state;
    const char *plain = many("5.5,6,1,a\n" X "," Y ",2,b\n");
    check(test_format("x,y,frame,n\n%s10,20,2,Total\n# \"\n\n%sSettings\n%s", plain, plain, many("a : b\n")), NULL);
    check(test_format("x,y,frame,n\r%s", many(X "," Y ",2,b\r\r\n3,4,,c\r")), NULL);
    check(test_format("x,y,frame,n\n%s", many(X "," Y ",2,\"a\n1,2,3,b\n1,2,3,b\n\"\n")), NULL);
    check(test_format("x,y,frame,n\n%1$s" X "," Y ",2,\"%2$s\"\n%1$s", plain, many("1,2,3,b\n")), NULL);
    check(test_format("x,y,frame,n\n%1$s" X "," Y ",2,%2$s\n%1$s", plain, many("long ")), NULL);
    check(test_format("x;y;frame\n%s%s", many("{10>8,500};{20>20,125};2\n"), many("5,5;6;1\n")), NULL);
}

static void sums_and_damage_are_found_far_down(void **state) {
    (void)state;
    const char *rows = many("1,2,3\n");
    const size_t count = strlen(rows) / 6;
    const char *text = test_format("x,y,frame\n%s%zu,%zu,%zu\n%s", rows, count, 2 * count, 3 * count, rows);
    write_file("in", text, strlen(text));
    KLAB_LOCAL_SMLM_TABLE(table);
    assert_ok(klab_smlm_read(&table, "in", NULL));
    assert_int_equal(table.points, 2 * count);
    assert_int_equal(table.total_line, count + 2);
    refused(test_format("x,y,frame\n%1$s1,2x,3\n%1$s1,2\n", rows), NULL, test_format("line %zu: 'y'", count + 2));
    refused(test_format("x,y,frame\n%1$s1.5,2,3\n%1$s\"1,5\",2,3\n", rows), NULL,
            test_format("line %zu: 'x' (column 1) is '1,5', which has another decimal", 2 * count + 3));
}

static void utf16_stays_utf16(void **state) {
    (void)state;
    const uint16_t before[] = u"\ufeffx [\u00b5m]\ty [\u03bcm]\tframe\t\U0001F52C\r\n1\t2\t2\t\u20ac\r\n";
    const uint16_t after[] = u"\ufeffx [\u00b5m]\ty [\u03bcm]\tframe\t\U0001F52C\r\n0.998500\t2.000125\t2\t\u20ac\r\n";
    for (int order = 0; order < 2; order++) {
        uint16_t in[KLAB_LENGTH(before)];
        uint16_t out[KLAB_LENGTH(after)];
        for (size_t i = 0; i < KLAB_LENGTH(before); i++)
            in[i] = order ? __builtin_bswap16(before[i]) : before[i];
        for (size_t i = 0; i < KLAB_LENGTH(after); i++)
            out[i] = order ? __builtin_bswap16(after[i]) : after[i];
        size_t written = 0;
        assert_memory_equal(shifted((const char *)in, sizeof in - 2, NULL, &written), out, sizeof out - 2);
        assert_int_equal(written, sizeof out - 2);
    }
}

static void other_wide_text_is_refused_by_name(void **state) {
    (void)state;
    refused("x@,@y@,@t@\n@1@,@2@,@3@\n@", NULL, "UTF-16 without a byte-order mark; save the table as UTF-8");
    refused("\xff\xfe@@x@@@,@@@y@@@", NULL, "as UTF-32 has");
    refused("\xff\xfex@,@y", NULL, "in begins as UTF-16LE, and breaks off at byte 6");
    refused("\xfe\xff@x\xdc@@y", NULL, "in begins as UTF-16BE, and breaks off at byte 4");
}

static void points_are_centred_before_they_become_floats(void **state) {
    (void)state;
    const char *text = "x [um],y [um],frame\n50000.0001,1,7\nNaN,1,-4\n,,\n3,#N/A,9\n1e30,1,8\n4,4,\n50000.0004,3,5\n";
    write_file("in", text, strlen(text));
    KLAB_LOCAL_SMLM_TABLE(table);
    assert_ok(klab_smlm_read(&table, "in", NULL));
    assert_int_equal(table.points, 2);
    assert_int_equal(table.passed, 5);
    assert_int_equal(table.dims, 2);
    assert_true(table.first_frame == -4 && table.last_frame == 9 && table.frames[0] == 7 && table.frames[1] == 5);
    const double want[] = {-0.15, 0.15, -1000, 1000};
    for (size_t i = 0; i < KLAB_LENGTH(want); i++)
        assert_near(table.coordinates[i], want[i], 1e-6);
    assert_near(table.centre[0], 50000000.25, 1e-6);
    assert_near(table.extent[1], 2000, 1e-9);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(separators_and_line_ends_are_kept),
        scratch_test(what_surrounds_the_rows_is_kept),
        scratch_test(a_comment_is_not_the_header),
        scratch_test(totals_are_left_as_they_are),
        scratch_test(numbers_keep_their_mark_and_digits),
        scratch_test(units_come_from_the_header_or_the_hints),
        scratch_test(columns_are_found_or_asked_for),
        scratch_test(damage_is_refused_with_its_line),
        scratch_test(long_tables_are_the_same_in_pieces),
        scratch_test(sums_and_damage_are_found_far_down),
        scratch_test(utf16_stays_utf16),
        scratch_test(other_wide_text_is_refused_by_name),
        scratch_test(points_are_centred_before_they_become_floats),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
