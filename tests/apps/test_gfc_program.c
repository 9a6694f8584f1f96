/* klab-gfc as a shell user meets it. */
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "tests/support/gfc_variants.h"

/* In the script, `gfc` is the program on the test's back end, and "$0" the bare program. */
static const char *with_gfc(const char *script) {
    return test_format("set -o pipefail; gfc() { \"$0\" --backend %s \"$@\"; }; %s", klab_backend_name(test_backend()),
                       script);
}

#define shell(status, ...) expect_exit(status, "bash", "-ec", with_gfc(test_format(__VA_ARGS__)), in_build("klab-gfc"))

#define assert_folder(names) assert_string_equal(shell(0, "echo $(LC_ALL=C ls -A)").out, names "\n")

static span output_of(finished program) {
    return (span){(const uint8_t *)program.out, program.out_bytes};
}

/* Writes "raw", the reference's "stream" for it, and that with its checksum as "summed". */
static span write_sample(klab_gfc_problem problem) {
    const span raw = seeded_values(problem.n, problem.n);
    const span stream = reference_stream(&problem, raw);
    write_file("raw", raw.bytes, raw.count);
    write_file("stream", stream.bytes, stream.count);
    write_file("summed", with_trailer(stream).bytes, stream.count + KLAB_GFC_TRAILER_BYTES);
    return stream;
}

static void the_originals_forms_give_the_golden_files(void **state) {
    (void)state;
    for (size_t i = 0; i < GOLDEN_COUNT; i++) {
        const golden sample = golden_at(i);
        const char *dim = sample.dim ? test_format("%d", sample.dim) : "";
        require_same(
            output_of(shell(0, "cat '%s' | gfc %d %d %s | cat", sample.raw_path, sample.blocks, sample.warps, dim)),
            span_of_file(sample.stream_path), sample.stream_path);
        require_same(output_of(shell(0, "gfc < '%s'", sample.stream_path)), span_of_file(sample.raw_path),
                     sample.stream_path);
    }
}

static void files_round_trip_with_picked_chunks(void **state) {
    (void)state;
    write_sample(problem_of(3000017, 0, 0, 0));
    assert_contains(shell(0, "gfc -c raw -o packed -v").err, "3000017 values, 11 x 32 chunks");
    shell(0, "cmp packed summed; gfc -d packed -o back; cmp back raw");
    shell(0, "cat raw | gfc -c | tee piped | gfc -d - -o - | cmp - raw; cmp piped summed");
    assert_folder("back packed piped raw stream summed");
}

static void the_default_backend_works_with_no_flag(void **state) {
    (void)state;
    write_sample(problem_of(1001, 28, 18, 2));
    shell(0, "\"$0\" 28 18 2 < raw | tee packed | \"$0\" | cmp - raw; cmp packed stream");
    assert_contains(shell(0, "\"$0\" -c -v raw -o packed").err, "on cpu");
}

static void batches_and_threads_do_not_change_the_bytes(void **state) {
    (void)state;
    write_sample(problem_of(200003, 3, 7, 5));
    static const char *const SETTINGS[] = {"1 gfc --batch 1", "5 gfc --batch 200000", "7 gfc --batch 2^20"};
    for (size_t i = 0; i < KLAB_LENGTH(SETTINGS); i++)
        shell(0,
              "OMP_NUM_THREADS=%s 3 7 5 < raw > packed; cmp packed stream; cat stream | OMP_NUM_THREADS=%s | cmp - raw",
              SETTINGS[i], SETTINGS[i]);
    write_sample(problem_of(1001, 255, 255, 3)); /* Most batches are empty. */
    shell(0, "gfc -c raw --chunks 65025 --dim 3 --batch 2^20 | cmp - summed; gfc -d summed --batch 2^20 | cmp - raw");
}

static void empty_input_round_trips(void **state) {
    (void)state;
    shell(0, ": > raw; gfc -c raw -o packed; gfc -d packed -o back; cmp back raw");
    require_same(span_of_file("packed"), with_trailer(span_of_file(in_source("tests/golden/gfc/empty.1-1.gfc"))),
                 "empty input");
    assert_contains(shell(2, "gfc -d raw").err, "not a GFC stream");
}

static void standard_files_are_used_from_where_they_stand(void **state) {
    (void)state;
    write_sample(problem_of(1001, 0, 0, 0));
    shell(0, "{ echo head; cat summed; echo tail; } > want; { echo head; gfc -c raw; echo tail; } > got; cmp got want");
    shell(0, "echo head > got; gfc -c raw -o /dev/stdout >> got; echo tail >> got; cmp got want");
    shell(0, "{ echo head; cat stream; } > got; { read -r line; gfc; } < got | cmp - raw");
}

static void a_replaced_output_keeps_its_mode_and_links(void **state) {
    (void)state;
    write_sample(problem_of(1001, 0, 0, 0));
    shell(0, "echo old > out; chmod 640 out; ln -s out link; gfc -c raw -o link --overwrite; test -L link");
    shell(0, "cmp out summed");
    assert_string_equal(shell(0, "stat -c %%a out").out, "640\n");
}

/* As a file and through a pipe, into a new file, over an old one, and into a redirection. */
static void check_refused(const char *flags, const char *words) {
    assert_contains(shell(2, "gfc %s bad -o new", flags).err, words);
    assert_contains(shell(2, "echo old > old; cat bad | gfc %s -o old --overwrite", flags).err, words);
    assert_int_equal(shell(2, "cat bad | gfc %s", flags).out_bytes, 0);
    assert_string_equal(read_file("old", NULL), "old\n");
    assert_folder("bad old raw stream summed");
}

static void damaged_streams_leave_no_output(void **state) {
    (void)state;
    const span stream = write_sample(problem_of(50000, 2, 5, 1));
    const char *flags = "-d --batch 1";
    write_file("bad", stream.bytes, 5);
    check_refused(flags, "too few for the header");
    write_file("bad", stream.bytes, 20);
    check_refused(flags, "within its size table");
    write_file("bad", stream.bytes, stream.count - 1);
    check_refused(flags, "cut short");
    shell(0, "{ cat stream; echo; } > bad");
    check_refused(flags, "after the end of its stream");
    shell(0, "echo This is no stream at all. > bad");
    check_refused(flags, "not a GFC stream");

    uint8_t *changed = memcpy(test_memory(stream.count), stream.bytes, stream.count);
    changed[KLAB_GFC_HEADER_BYTES + 4 * KLAB_GFC_SIZE_BYTES + 3] = 0xff;
    write_file("bad", changed, stream.count);
    check_refused(flags, "chunk 4, of 5024 values, cannot have");
    memcpy(changed, stream.bytes, stream.count);
    memset(changed + stream.count - 1000, 0xff, 1000);
    write_file("bad", changed, stream.count);
    check_refused(flags, "chunk 9 do not end");
}

/* The last byte of the stream is a residual's, which nothing but the checksum covers. */
static void a_flipped_bit_leaves_no_output(void **state) {
    (void)state;
    const span stream = with_trailer(write_sample(problem_of(50000, 2, 5, 1)));
    uint8_t *bytes = (uint8_t *)stream.bytes;
    const size_t from_end[] = {1, KLAB_GFC_TRAILER_BYTES, KLAB_GFC_TRAILER_BYTES + 1};
    for (size_t i = 0; i < KLAB_LENGTH(from_end); i++) {
        bytes[stream.count - from_end[i]] ^= 1;
        write_file("bad", bytes, stream.count);
        check_refused("-d --batch 1", i == 1 ? "are no checksum" : "checksum does not match");
        bytes[stream.count - from_end[i]] ^= 1;
    }
    write_file("bad", bytes, stream.count - 1);
    check_refused("-d", "no whole checksum");
    shell(0, "{ cat summed; echo; } > bad");
    check_refused("-d", "no whole checksum");
    assert_contains(shell(0, "cat summed | gfc -v | cmp - raw").err, "with a checksum");
    assert_contains(shell(0, "cat stream | gfc -v | cmp - raw").err, "no checksum");
}

/* Eleven bytes that promise 2 GB of values. Asking for the GPU is an error if the program gets as far as a back end. */
static void a_header_alone_allocates_nothing(void **state) {
    (void)state;
    write_file("bad", "\1\1\1\0\0\0\x0f\0\0\0\x7f", 11);
    assert_contains(shell(2, "CUDA_VISIBLE_DEVICES= \"$0\" --backend cuda -d bad").err, "cut short");
    assert_contains(shell(2, "cat bad | CUDA_VISIBLE_DEVICES= \"$0\" --backend cuda").err, "cut short");
}

static void bad_raw_input_leaves_no_output(void **state) {
    (void)state;
    write_sample(problem_of(1001, 0, 0, 0));
    shell(0, "head -c 8003 raw > bad");
    check_refused("-c", "8003 bytes, which is no whole number");
    assert_contains(shell(2, "truncate -s 16G bad; gfc -c bad -o new").err, "more than the 2147483647 values");
    assert_contains(shell(2, "truncate -s 4G bad; gfc 1 2 < bad").err, "need 3 chunks");
    assert_contains(shell(2, "gfc -c missing -o new").err, "cannot read missing");
    assert_contains(shell(2, "gfc -c . -o new").err, "cannot read .");
    assert_folder("bad old raw stream summed");
}

static void the_input_is_never_the_output(void **state) {
    (void)state;
    write_sample(problem_of(1001, 0, 0, 0));
    assert_contains(shell(2, "cp raw copy; ln raw link; gfc -c raw -o link").err, "same file");
    assert_contains(shell(2, "gfc 1 1 < raw >> raw").err, "same file");
    shell(0, "cmp raw copy");
}

/* A limit on the size of files stands in for a full disk. */
static void failed_writes_leave_no_output(void **state) {
    (void)state;
    write_sample(problem_of(1000000, 2, 5, 1));
    assert_contains(shell(2, "echo old > old; ulimit -f 3000; gfc -d stream --batch 1 -o old --overwrite").err,
                    "cannot write old");
    assert_contains(shell(2, "ulimit -f 3000; gfc -c raw --batch 2^19 >> old").err, "cannot write standard output");
    assert_contains(shell(2, "gfc -c raw > /dev/full").err, "No space left");
    assert_contains(shell(2, "gfc -c raw -o missing/new").err, "cannot write missing/new");
    assert_string_equal(read_file("old", NULL), "old\n");
    assert_folder("old raw stream summed");
}

/* The stream lacks its last byte, so the program waits for it with most of the output written. */
static void interrupt(span stream, const char *output, int signal_number) {
    const char *script =
        test_format("exec \"$0\" --backend %s -d fifo --batch 1 %s", klab_backend_name(test_backend()), output);
    signal(signal_number, SIG_DFL); /* A background job inherits it as ignored. */
    const pid_t child = start_program((const char *const[]){"bash", "-c", script, in_build("klab-gfc"), NULL}, NULL);
    const int fifo = open("fifo", O_WRONLY);
    require(write(fifo, stream.bytes, stream.count - 1) == (ssize_t)stream.count - 1, "cannot feed the program");
    kill(child, signal_number);
    assert_int_equal(finish_program(child).status, 128 + signal_number);
    close(fifo);
}

static void a_signal_leaves_no_output(void **state) {
    (void)state;
    const span stream = write_sample(problem_of(2000000, 8, 8, 1));
    shell(0, "mkfifo fifo; echo old > old");
    interrupt(stream, "-o old --overwrite", SIGINT);
    interrupt(stream, "-o new", SIGTERM);
    interrupt(stream, ">> old", SIGHUP);
    assert_string_equal(read_file("old", NULL), "old\n");
    assert_folder("fifo old raw stream summed");
}

static void a_terminal_gets_no_binary_data(void **state) {
    (void)state;
    write_sample(problem_of(10, 0, 0, 0));
    const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    require(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0, "cannot open a terminal");
    assert_contains(shell(2, "gfc -c raw > %s", ptsname(terminal)).err, "not written to a terminal");
    assert_contains(shell(2, "gfc -d stream > %s", ptsname(terminal)).err, "not written to a terminal");
    assert_contains(shell(2, "gfc < %s", ptsname(terminal)).err, "--help");
    close(terminal);
}

static void bad_usage_is_explained(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {"28", "both BLOCKS and WARPS"},
        {"0 1", "BLOCKS"},
        {"1 256", "WARPS"},
        {"1 1 33", "DIM"},
        {"1 x", "WARPS"},
        {"1 1 1 1", "too many"},
        {"-c -d", "not both"},
        {"-c a b", "one input"},
        {"-d --dim 2", "go with -c"},
        {"-c --chunks 257", "257 chunks"},
        {"--backend gpu", "cuda or cpu"},
        {"--outptu x", "--output"},
        {"-c -o", "needs a value"},
    };
    for (size_t i = 0; i < KLAB_LENGTH(CASES); i++) {
        const finished program = shell(2, "gfc %s", CASES[i][0]);
        assert_contains(program.err, CASES[i][1]);
        assert_int_equal(program.out_bytes, 0);
    }
    assert_contains(shell(0, "gfc --help").out, "klab-gfc -c|-d [IN] [-o OUT]");
}

int main(int argc, char **argv) {
    choose_backend(argc, argv);
    const struct CMUnitTest tests[] = {
        scratch_test(the_originals_forms_give_the_golden_files),
        scratch_test(files_round_trip_with_picked_chunks),
        scratch_test(the_default_backend_works_with_no_flag),
        scratch_test(batches_and_threads_do_not_change_the_bytes),
        scratch_test(empty_input_round_trips),
        scratch_test(standard_files_are_used_from_where_they_stand),
        scratch_test(a_replaced_output_keeps_its_mode_and_links),
        scratch_test(damaged_streams_leave_no_output),
        scratch_test(a_flipped_bit_leaves_no_output),
        scratch_test(a_header_alone_allocates_nothing),
        scratch_test(bad_raw_input_leaves_no_output),
        scratch_test(the_input_is_never_the_output),
        scratch_test(failed_writes_leave_no_output),
        scratch_test(a_signal_leaves_no_output),
        scratch_test(a_terminal_gets_no_binary_data),
        scratch_test(bad_usage_is_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
