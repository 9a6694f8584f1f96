/* Text, numbers, flags, files and CSV. */
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/device/planning.h"
#include "base/io/flags.h"
#include "base/io/names.h"
#include "base/io/program.h"
#include "base/io/table.h"
#include "base/io/values.h"
#include "tests/support/support.h"

static const char *expanded(const char *list) {
    KLAB_LOCAL_WORDS(values);
    const char *joined = "";
    assert_ok(klab_expand_integers(list, values));
    for (size_t i = 0; i < values->len; i++)
        joined = test_format("%s%s%s", joined, i ? " " : "", klab_word(values, i));
    return joined;
}

static void lists_ranges_and_powers_expand(void **state) {
    (void)state;
    assert_string_equal(expanded("7,-2, 1e3,2.5e1"), "7 -2 1000 25");
    assert_string_equal(expanded("2^20,2^31-1,2^32+1"), "1048576 2147483647 4294967297");
    assert_string_equal(expanded("1..4"), "1 2 3 4");
    assert_string_equal(expanded("10..35:10"), "10 20 30");
    assert_string_equal(expanded("2^4..2^6,10^1..10^3"), "16 32 64 10 100 1000");
    assert_string_equal(expanded("2^4..2^9:2"), "16 64 256");
    assert_string_equal(expanded("3..50:x4"), "3 12 48");
    assert_string_equal(expanded("2^61..2^62"), "2305843009213693952 4611686018427387904");
}

static void bad_integers_are_named(void **state) {
    (void)state;
    const char *const bad[] = {"",     "x",    "1.5", "1,,2", "2^63", "2^", "99999999999999999999",
                               "0x10", "1e-1", "nan", "3 4"};
    KLAB_LOCAL_WORDS(values);
    for (size_t i = 0; i < KLAB_LENGTH(bad); i++)
        assert_fails(klab_expand_integers(bad[i], values), KLAB_INVALID, "is not a 64-bit integer");
    assert_fails(klab_expand_integers("5..1", values), KLAB_INVALID, "does not rise");
    assert_fails(klab_expand_integers("1..5:0", values), KLAB_INVALID, "step");
    assert_fails(klab_expand_integers("1..2^40", values), KLAB_INVALID, "more than");
}

static void numbers_have_one_short_spelling(void **state) {
    (void)state;
    const double values[] = {16, 0.1, 64.25, 1e6, 1e-3, -2.5, 0, 1e-30};
    KLAB_LOCAL_TEXT(text);
    for (size_t i = 0; i < KLAB_LENGTH(values); i++) {
        klab_text_add_number(text, values[i]);
        g_string_append(text, " ");
    }
    assert_string_equal(text->str, "16 0.1 64.25 1000000 0.001 -2.5 0 1e-30 ");
}

static void hostile_words_survive_escaping_and_the_shell(void **state) {
    (void)state;
    const char *word = "it's $(touch x) `y` \"z\",%41=\n\xc3\xa9\xff";
    KLAB_LOCAL_TEXT(escaped);
    klab_text_add_escaped(escaped, word);
    assert_null(strpbrk(escaped->str, " '\"$`,=\n\xff"));
    assert_contains(escaped->str, "\xc3\xa9");
    klab_unescape(escaped->str);
    assert_string_equal(escaped->str, word);

    KLAB_LOCAL_TEXT(command);
    g_string_append_printf(command, "printf %%s ");
    klab_text_add_shell_word(command, word);
    assert_string_equal(expect_exit(0, "sh", "-c", command->str).out, word);
    assert_false(klab_is_file("x"));

    KLAB_LOCAL_TEXT(printable);
    klab_text_add_printable(printable, "a\033[2J\xc3\xa9\xc3");
    assert_string_equal(printable->str, "a?[2J\xc3\xa9?");
}

static void csv_cells_come_back_as_written(void **state) {
    (void)state;
    const char *const cells[] = {"plain", "a,b", "say \"hi\"", "two\nlines", " padded ",
                                 "=1+1",  "'=x", "it's",       "",           "-"};
    KLAB_LOCAL_TEXT(csv);
    g_string_append(csv, "\xef\xbb\xbftext,number\n");
    for (size_t i = 0; i < KLAB_LENGTH(cells); i++) {
        klab_csv_text(csv, cells[i]);
        klab_csv_number(csv, i == 0 ? INFINITY : i == 1 ? NAN : 0.5 * (double)i, 6);
        klab_csv_end_row(csv);
    }
    assert_contains(csv->str, "plain,\r\n\"a,b\",\r\n\"say \"\"hi\"\"\",1\r\n");
    assert_contains(csv->str, "\n'=1+1,2.5\r\n");

    KLAB_LOCAL_TABLE(table);
    assert_ok(klab_table_parse(&table, csv->str, csv->len, "t.csv"));
    assert_int_equal(table.rows, KLAB_LENGTH(cells));
    for (size_t i = 0; i < KLAB_LENGTH(cells); i++)
        assert_string_equal(klab_table_text(&table, i, "text"), cells[i]);
    assert_true(isnan(klab_table_number(&table, 0, "number")));
    assert_near(klab_table_number(&table, 3, "number"), 1.5, 0);
    assert_string_equal(klab_table_text(&table, 0, "absent"), "");
    assert_fails(klab_table_require(&table, (const char *[]){"text", "absent", NULL}, "t.csv"), KLAB_INVALID,
                 "'absent'");
}

static void damaged_csv_names_its_line(void **state) {
    (void)state;
    const char *const cases[][2] = {{"a,b\n1,2\n3\n", "line 3: 1 cells"},
                                    {"a,b\n1,x\"y\n", "line 2: a quote"},
                                    {"a,b\n1,\"open\n", "never closed"},
                                    {"", "is empty"}};
    for (size_t i = 0; i < KLAB_LENGTH(cases); i++) {
        KLAB_LOCAL_TABLE(table);
        assert_fails(klab_table_parse(&table, cases[i][0], strlen(cases[i][0]), "t.csv"), KLAB_INVALID, cases[i][1]);
    }
}

static klab_status note_flag(void *context, int id, const char *value) {
    g_string_append_printf(context, "%d:%s ", id, value ? value : "-");
    return klab_ok();
}

static void flags_take_every_usual_form(void **state) {
    (void)state;
    static const klab_flag table[] = {
        {"--out", 1, "DIR", "where", 'o'}, {"--quiet", 2, NULL, "hush", 'q'}, {"--list", 3, "[=BOOL]", "list", 0}, {0}};
    const klab_flag *const tables[] = {table, NULL};
    char *good[] = {"--out", "-a", "--out=b=c", "-od", "-q", "--list", "x", "--list=no", "--", "--out"};
    KLAB_LOCAL_TEXT(seen);
    assert_ok(klab_flags_parse(tables, KLAB_LENGTH(good), good, note_flag, seen));
    assert_string_equal(seen->str, "1:-a 1:b=c 1:d 2:- 3:- -1:x 3:no -1:--out ");
    assert_fails(klab_flags_parse(tables, 1, (char *[]){"--quite"}, note_flag, seen), KLAB_INVALID,
                 "did you mean --quiet?");
    assert_fails(klab_flags_parse(tables, 1, (char *[]){"--out"}, note_flag, seen), KLAB_INVALID, "needs a value");
    assert_fails(klab_flags_parse(tables, 1, (char *[]){"--quiet=1"}, note_flag, seen), KLAB_INVALID, "takes no value");
}

static void unknown_names_get_the_near_ones(void **state) {
    (void)state;
    KLAB_LOCAL_WORDS(known);
    klab_words_split(known, "nx,ny,steps", ',');
    assert_fails(klab_unknown_name("axis", "nz", known), KLAB_INVALID, "did you mean nx or ny?");
    assert_fails(klab_unknown_name("axis", "colour", known), KLAB_INVALID, "there are: nx, ny, steps");
}

static void a_failed_write_leaves_the_file_as_it_was(void **state) {
    (void)state;
    write_file("kept", "old", 3);
    const GString large = {.str = test_memory(4096), .len = 4096};
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, before.rlim_max});
    const klab_status replaced = klab_file_write("kept", &large);
    const klab_status appended = klab_file_append("kept", &large);
    setrlimit(RLIMIT_FSIZE, &before);

    assert_fails(replaced, KLAB_IO_ERROR, "cannot write kept");
    assert_fails(appended, KLAB_IO_ERROR, "cannot write kept");
    size_t bytes = 0;
    assert_string_equal(read_file("kept", &bytes), "old");
    assert_int_equal(bytes, 3);
    assert_string_equal(expect_exit(0, "ls").out, "kept\n");
    assert_fails(klab_make_folder("kept/inside"), KLAB_IO_ERROR, "Not a directory");
    assert_ok(klab_make_folder("a/b//c/"));
    write_file("a/b/c/d", "", 0);
}

static void links_stay_links_and_failures_name_their_cause(void **state) {
    (void)state;
    g_autoptr(GString) text = g_string_new("new");
    write_file("real", "older", 5);
    expect_exit(0, "ln", "-s", "real", "link");
    assert_ok(klab_file_write("link", text));
    assert_ok(klab_file_read("real", text));
    assert_string_equal(text->str, "newnew");
    assert_string_equal(klab_file_write("a: b/c", text).message, "cannot write a: b/c: No such file or directory");
    assert_string_equal(klab_file_read(".", text).message, "cannot read .: Is a directory");
}

static void programs_run_without_a_shell(void **state) {
    (void)state;
    KLAB_LOCAL_TEXT(output);
    assert_ok(klab_program_run((const char *[]){"echo", "$HOME", NULL}, output));
    assert_string_equal(output->str, "$HOME\n");
    assert_fails(klab_program_run((const char *[]){"false", NULL}, output), KLAB_FAULT, "false failed");
    assert_fails(klab_program_run((const char *[]){"klab-no-such-program", NULL}, output), KLAB_REFUSED, "cannot run");
}

static void shapes_have_one_spelling(void **state) {
    (void)state;
    klab_shape_list list = {0};
    char text[KLAB_SHAPE_TEXT];
    assert_ok(klab_shapes_parse("256,256x1,32X8,4x1x2", &list));
    assert_int_equal(list.count, 3);
    const char *const spellings[] = {"256", "32x8", "4x1x2"};
    for (size_t i = 0; i < KLAB_LENGTH(spellings); i++) {
        klab_shape_format(list.shapes[i], text);
        assert_string_equal(text, spellings[i]);
    }
    const char *const bad[] = {"", "0", "32x", "32,", "1x2x3x4", "-32", "32y8", "4294967328"};
    for (size_t i = 0; i < KLAB_LENGTH(bad); i++)
        assert_fails(klab_shapes_parse(bad[i], &list), KLAB_INVALID, "block shapes");
}

static void sizes_saturate_and_structs_grow(void **state) {
    (void)state;
    assert_int_equal(klab_product((size_t)1 << 28, 8), (size_t)1 << 31);
    assert_int_equal(klab_product((size_t)1 << 61, 8), SIZE_MAX);
    assert_int_equal(klab_sum(SIZE_MAX, 1), SIZE_MAX);
    void *memory = NULL;
    assert_fails(klab_alloc(KLAB_CPU, SIZE_MAX, &memory), KLAB_NO_MEMORY, "more memory");
}

static void a_failed_program_is_quoted_on_one_line(void **state) {
    (void)state;
    const char *const failures[][2] = {
        {"printf '\\n  plot x\\n       ^\\nline 3: no x\\n\\n'; exit 1", "sh failed: plot x ^ line 3: no x"},
        {"exit 3", "sh failed: exit status 3"},
        {"kill -KILL $$", "sh failed: Killed"},
    };
    for (size_t i = 0; i < KLAB_LENGTH(failures); i++) {
        KLAB_LOCAL_TEXT(output);
        const klab_status status = klab_program_run((const char *[]){"sh", "-c", failures[i][0], NULL}, output);
        assert_string_equal(status.message, failures[i][1]);
    }
}

static void a_program_does_not_inherit_blocked_signals(void **state) {
    (void)state;
    sigset_t blocked;
    sigset_t before;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    KLAB_LOCAL_TEXT(output);
    const klab_status status = klab_program_run((const char *[]){"grep", "SigBlk", "/proc/self/status", NULL}, output);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    assert_ok(status);
    assert_contains(output->str, "0000000000000000");
}

static void a_program_ignores_what_nohup_ignores(void **state) {
    (void)state;
    KLAB_LOCAL_TEXT(output);
    const sighandler_t before = signal(SIGHUP, SIG_IGN);
    const klab_status status = klab_program_run((const char *[]){"sh", "-c", "kill -HUP $$; echo on", NULL}, output);
    signal(SIGHUP, before);
    assert_ok(status);
    assert_string_equal(output->str, "on\n");
}

static void a_program_gets_its_setting_and_the_interrupt(void **state) {
    (void)state;
    KLAB_LOCAL_TEXT(output);
    int ending = -1;
    const char *const echo[] = {"sh", "-c", "echo $HOME >&2; cat", NULL};
    assert_ok(klab_program_await((klab_program){.arguments = echo, .setting = "HOME=a=b"}, output, &ending));
    assert_string_equal(output->str, "a=b\n");
    const sig_atomic_t interrupt = SIGTERM;
    assert_ok(klab_program_await(
        (klab_program){.arguments = (const char *[]){"sleep", "100", NULL}, .interrupt = &interrupt}, output, &ending));
    assert_true(WIFSIGNALED(ending) && WTERMSIG(ending) == SIGTERM);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(lists_ranges_and_powers_expand),
        scratch_test(bad_integers_are_named),
        scratch_test(numbers_have_one_short_spelling),
        scratch_test(hostile_words_survive_escaping_and_the_shell),
        scratch_test(csv_cells_come_back_as_written),
        scratch_test(damaged_csv_names_its_line),
        scratch_test(flags_take_every_usual_form),
        scratch_test(unknown_names_get_the_near_ones),
        scratch_test(a_failed_write_leaves_the_file_as_it_was),
        scratch_test(links_stay_links_and_failures_name_their_cause),
        scratch_test(programs_run_without_a_shell),
        scratch_test(a_failed_program_is_quoted_on_one_line),
        scratch_test(a_program_does_not_inherit_blocked_signals),
        scratch_test(a_program_ignores_what_nohup_ignores),
        scratch_test(a_program_gets_its_setting_and_the_interrupt),
        scratch_test(shapes_have_one_spelling),
        scratch_test(sizes_saturate_and_structs_grow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
