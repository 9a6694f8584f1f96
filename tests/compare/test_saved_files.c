/* Results that went through a spreadsheet compare as the clean ones do, and damaged ones are refused. */
#include "tests/compare/fixtures.h"

#define KEY ";backend;params;block;knobs;cache"

static const char CLEAN[] = "case,variant,backend,params,block,knobs,cache,input_hash,status,median_ns,commit\n"
                            "a,'=x,cuda,n=8,256,,cold,1234567890123456,ok,123000,123456789012\n"
                            "b,auto,cuda,n=8,,,cold,h1,ok,4672.5,123456789012\n";

static const char *verdicts_on(const char *path) {
    compare(1, "base.csv", path, "--out", "out");
    return read_file("out/comparison.csv", NULL);
}

static void saved_files_compare_as_clean_ones(void **state) {
    (void)state;
    write_text("base.csv",
               "case,variant,backend,params,block,knobs,cache,input_hash,status,median_ns\n"
               "a,'=x,cuda,n=8,256,,cold,1234567890123456,ok,100000\nb,auto,cuda,n=8,,,cold,h1,ok,4672.5\n");
    write_text("clean.csv", CLEAN);
    const char *expected = verdicts_on("clean.csv");
    assert_verdict("a", "slower");
    assert_verdict("b", "same");
    const char *const saved[] = {
        "\xef\xbb\xbfmedian_ns;case;variant" KEY ";status;input_hash;commit\r\n"
        "1,23E+05;a;=x;cuda;n=8;256;;cold;ok;1,23457E+15;1,23E+11\r\n4672,5;b;auto;cuda;n=8;;;cold;ok;h1;1,23E+11\r\n",
        "sep=;\r\ncase;variant" KEY ";status;median_ns;;\r\na;'=x;cuda;n=8;256;;cold;ok;123.000;;\r\n"
        "b;auto;cuda;n=8;;;cold;ok;4.672,50;;\r\n;;;;;;;;;;\r\n\r\n",
        "case\tvariant\tbackend\tparams\tblock\tknobs\tcache\tstatus\tmedian_ns\r"
        "a\t=x\tcuda\tn=8\t256\t\tcold\tok\t123,000\rb\tauto\tcuda\tn=8\t\t\tcold\tok\t4,672.5",
        "\"case\",\"variant\",backend,params,block,knobs,cache,status,median_ns\n"
        "\"a\",\"=x\",cuda,n=8,256,\"\",cold,ok,123000\nb,auto,cuda,n=8,,,cold,ok,\"4672,5\"\n",
        "case, variant, backend, params, block, knobs, cache, status, median_ns\n"
        "a, \"=x\", cuda, n=8, 256, , cold, ok, 123000\n  \nb, auto, cuda, n=8, , , cold, ok, 4672.5\n \t\n",
        "Case,Variant,Backend,Params,Block,Knobs,Cache,Status,Median_Ns\n"
        "a,=x,cuda,n=8,256.0,,cold,ok,123000\n b ,auto ,cuda,n=8, ,,cold, ok,4672.5\n  \n",
    };
    for (size_t i = 0; i < KLAB_LENGTH(saved); i++) {
        write_text("saved.csv", saved[i]);
        assert_string_equal(verdicts_on("saved.csv"), expected);
        KLAB_LOCAL_TABLE(table);
        assert_ok(klab_table_read(&table, "saved.csv"));
        assert_true(table.is_reshaped);
    }
    char wide[2 * sizeof CLEAN] = "\xff\xfe";
    for (size_t i = 0; CLEAN[i]; i++)
        wide[2 + 2 * i] = CLEAN[i];
    write_file("saved.csv", wide, sizeof wide);
    assert_string_equal(verdicts_on("saved.csv"), expected);
}

static finished compare_hashes(int status, const char *base, const char *new) {
    const char *format = "case,variant,backend,params,block,knobs,cache,status,median_ns,input_hash";
    write_text("base.csv", test_format("%s\na,auto,cuda,n=8,,,cold,ok,100000,%s\n", format, base));
    write_text("new.csv", test_format("%s\na,auto,cuda,n=8,,,cold,ok,100000,%s\n", format, new));
    return compare(status, "base.csv", "new.csv");
}

static void a_rounded_hash_is_unknown(void **state) {
    (void)state;
    const char *const rounded[] = {"1.23457E+15", "9.87654E+15", "1234567890123450", "123456789012345"};
    for (size_t i = 0; i < KLAB_LENGTH(rounded); i++) {
        assert_contains(compare_hashes(0, "1234567890123456", rounded[i]).out, "input_hash of 1 point was rounded");
        assert_contains(compare_hashes(0, rounded[i], rounded[i]).out, "input_hash of 1 point was rounded");
    }
    assert_null(strstr(compare_hashes(0, "h00000000000000a0", "H00000000000000A0").out, "rounded"));
    assert_contains(compare_hashes(3, "1234567890123456", "1234567890123457").out, "the inputs differ");
}

static void a_number_that_reads_two_ways_is_refused(void **state) {
    (void)state;
    const char *header = "case;variant" KEY ";status;median_ns;error;chosen\n";
    write_text("base.csv", test_format("%sk;auto;cuda;n=1;;;cold;ok;990;;\n", header));
    const struct {
        const char *cells;
        int status;
    } cases[] = {{"1.100;;", 2},    {"1,100;;", 2},    {"1.100;0,5;2.1", 2}, {"1.100;0,5;", 1},
                 {"1,100;0.5;", 1}, {"1.100;0.5;", 0}, {"1.100E+03;;", 1},   {"1100,5;;2.1", 1}};
    for (size_t i = 0; i < KLAB_LENGTH(cases); i++) {
        write_text("new.csv", test_format("%sk;auto;cuda;n=1;;;cold;ok;%s\n", header, cases[i].cells));
        const finished done = compare(cases[i].status, "base.csv", "new.csv");
        if (cases[i].status == 2)
            assert_contains(done.err,
                            test_format("new.csv, line 2: median_ns is '%.5s', which is ambiguous", cases[i].cells));
        else
            assert_contains(done.out, cases[i].status ? "+11." : "-99.9%");
    }
}

static void a_clean_file_is_left_as_it_is(void **state) {
    (void)state;
    KLAB_LOCAL_TABLE(table);
    assert_ok(klab_table_read(&table, in_source("results/h200/results.csv")));
    assert_false(table.is_reshaped);
}

static void damaged_files_name_the_line_and_the_cause(void **state) {
    (void)state;
    write_results("base.csv", timed("a", "auto", 1e5));
    const char *const rows[][2] = {
        {"b,auto,cuda,n=8,,,cold,h1,ok,,100,1", "line 3: 12 cells, where the header has 14"},
        {"b,auto,cuda,n=8,,,cold,h1,ok,,100,fast,1,2\n", "line 3: median_ns is 'fast', which is not a number"},
        {"b,auto,cuda,n=8,,,cold,h1,ok,,100,5,nan,6\n", "line 3: q1_ns is 'nan'"},
        {"b,auto,cuda,n=8,,,cold,h1,ok,,100,-5,1,2\n", "line 3: median_ns is '-5', which is negative"},
        {"b,auto,cuda,n=8,,,cold,h1,ok,,100,,1,2\n", "line 3: the status is ok, but median_ns holds no time"},
        {"\nb,auto,cuda,n=8,,,cold,h1,fine,,100,5,1,2\n", "line 4: the status 'fine' is not"},
        {"b,\"auto", "line 3: a quote is never closed"},
    };
    for (size_t i = 0; i < KLAB_LENGTH(rows); i++) {
        write_results("new.csv", timed("a", "auto", 1e5), rows[i][0]);
        assert_contains(compare(2, "base.csv", "new.csv", "--out", "out").err, test_format("new.csv, %s", rows[i][1]));
    }
    write_text("new.csv", "case;variant" KEY ";status\n");
    assert_contains(compare(2, "base.csv", "new.csv").err,
                    "line 1: the header has no column 'median_ns'; it needs case, variant,");
    write_text("new.csv", "case;variant" KEY ";status;median_ns;Status\n");
    assert_contains(compare(2, "base.csv", "new.csv").err, "more than one column 'status'");
    write_file("new.csv", "\177ELF\0\0\1", 7);
    assert_contains(compare(2, "new.csv", "base.csv").err, "line 1: binary data");
    write_text("new.csv", "PK\3\4");
    assert_contains(compare(2, "new.csv", "base.csv").err, "save it as CSV");
    assert_false(klab_is_file("out/comment.md"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(saved_files_compare_as_clean_ones),         scratch_test(a_rounded_hash_is_unknown),
        scratch_test(a_number_that_reads_two_ways_is_refused),   scratch_test(a_clean_file_is_left_as_it_is),
        scratch_test(damaged_files_name_the_line_and_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
