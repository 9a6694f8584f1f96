/* The command line: picks the command, and turns how it ended into an exit status. */
#include "base/io/files.h"
#include "base/io/names.h"
#include "base/io/plain_locale.h"
#include "config.h"
#include "harness/cli/commands.h"
#include "harness/cli/host.h"

static const klab_command *const COMMANDS[] = {&klab_new_command,    &klab_list_command,    &klab_run_command,
                                               &klab_check_command,  &klab_compare_command, &klab_ab_command,
                                               &klab_report_command, &klab_merge_command,   &klab_occupancy_command,
                                               &klab_tune_command,   &klab_profile_command};

static const char EXIT_HELP[] =
    "Exit status: 0 fine; 1 a wrong result, a crash or a regression; 2 bad usage or input;\n"
    "3 a comparison that could not decide.\n";

static const char FILE_HELP[] =
    "FILE is a .cu, .cpp or .c file, or several, a .py file, or a module (.so). Flags for the compiler follow --.\n"
    "Without a FILE, the cases are this program's own.\n";

static volatile sig_atomic_t interrupt_signal;

static void on_interrupt(int number) {
    interrupt_signal = number;
}

static void print_overview(const char *program, FILE *out) {
    fprintf(out, "Usage: %s COMMAND [options]\n\n", program);
    for (size_t i = 0; i < KLAB_LENGTH(COMMANDS); i++)
        fprintf(out, "  %-10s%-20s%s\n", COMMANDS[i]->name, COMMANDS[i]->operands, COMMANDS[i]->about);
    fprintf(out, "\n%s`%s COMMAND --help` lists its options.\n%s", FILE_HELP, program, EXIT_HELP);
}

/* The examples name the cases of `klab` itself, which another program lacks. */
static void print_help(const char *program, const klab_command *c) {
    KLAB_LOCAL_TEXT(flags);
    for (const klab_flag *const *table = c->syntax.tables; *table; table++) {
        g_string_append(flags, "\n");
        klab_flags_help(*table, flags);
    }
    printf("Usage: %s %s %s [options]\n    %s\n%s\n%sExample: klab %s\n%s", program, c->name, c->operands, c->about,
           flags->str, c->syntax.takes_cases ? FILE_HELP : "", c->example, EXIT_HELP);
}

/* A variable that was left set must not narrow a run unseen. */
static void tell_implied_flags(const GPtrArray *flags) {
    KLAB_LOCAL_TEXT(line);
    klab_text_add_shell_words(line, flags);
    if (line->len)
        fprintf(stderr, "From the environment:%s\n", line->str);
}

/* A file's name with a slip in it is taken for a pattern. */
static klab_status mention_missing_file(const char *pattern, klab_status status) {
    if (status.code != KLAB_INVALID || !pattern || klab_file_kind_of(pattern) == KLAB_OTHER_FILE ||
        klab_is_file(pattern))
        return status;
    return KLAB_FAIL(status.code, "there is no file %s, and as a pattern: %s", pattern, status.message);
}

static klab_status run_on_cases(const klab_command *c, klab_host *host, klab_invocation *invocation,
                                const klab_command_options *options) {
    bool is_done = false;
    if (c->syntax.takes_cases)
        KLAB_TRY(klab_host_open(host, invocation, options, &is_done));
    if (is_done)
        return klab_ok();
    tell_implied_flags(options->implied);
    return c->run(invocation, options);
}

static klab_status run_command(const klab_command *c, int argc, klab_host *host, klab_invocation *invocation) {
    KLAB_SCOPED(klab_options_free) klab_command_options options = {0};
    const klab_status parsed = klab_options_parse(&options, &c->syntax, argc - 2, invocation->argv + 2);
    KLAB_TRY(mention_missing_file(options.selection.regex, parsed));
    if (options.help) {
        print_help(klab_base_name(invocation->argv[0]), c);
        return klab_ok();
    }
    /* The first signal ends the run in good order. A second, for a point that hangs in this process, ends it now. */
    const struct sigaction stop = {.sa_handler = on_interrupt, .sa_flags = SA_RESETHAND | SA_RESTART};
    struct sigaction before[2];
    interrupt_signal = 0;
    sigaction(SIGINT, &stop, &before[0]);
    sigaction(SIGTERM, &stop, &before[1]);
    const klab_status status = run_on_cases(c, host, invocation, &options);
    sigaction(SIGINT, &before[0], NULL);
    sigaction(SIGTERM, &before[1], NULL);
    return mention_missing_file(options.selection.regex, status);
}

static klab_status dispatch(int argc, klab_host *host, klab_invocation *invocation) {
    const char *program = klab_base_name(invocation->argv[0]);
    const char *name = argc > 1 ? invocation->argv[1] : NULL;
    if (!name || strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_overview(program, name ? stdout : stderr);
        invocation->exit_status = name ? KLAB_EXIT_FINE : KLAB_EXIT_USAGE;
        return klab_ok();
    }
    if (strcmp(name, "--version") == 0) {
        puts("klab " KLAB_VERSION);
        return klab_ok();
    }
    KLAB_LOCAL_WORDS(known);
    for (size_t i = 0; i < KLAB_LENGTH(COMMANDS); i++) {
        if (strcmp(name, COMMANDS[i]->name) == 0)
            return run_command(COMMANDS[i], argc, host, invocation);
        klab_names_add(known, COMMANDS[i]->name);
    }
    if (name[0] == '-')
        return KLAB_FAIL(KLAB_INVALID, "flags follow a command, as in: %s run %s", program, name);
    return klab_unknown_name("command", name, known);
}

/* Its arguments are not read, since a program's `main` may have changed them once already. */
static klab_status serve(klab_host *host, klab_invocation *invocation) {
    KLAB_SCOPED(klab_options_free) klab_command_options none = klab_options_new(NULL);
    bool is_done = false;
    return klab_host_open(host, invocation, &none, &is_done);
}

int klab_host_main(int argc, char **argv, const klab_module *program, const klab_case *const *cases) {
    KLAB_PLAIN_LOCALE;
    KLAB_SCOPED(klab_host_close) klab_host host = {.program = program, .program_cases = cases};
    klab_invocation invocation = {.argv = argv, .interrupt = &interrupt_signal};
    klab_status status = klab_process_is_worker() ? serve(&host, &invocation) : dispatch(argc, &host, &invocation);
    status = klab_failed(status) ? status : klab_flush_output();
    if (klab_failed(status)) {
        KLAB_LOCAL_TEXT(message);
        klab_text_add_printable(message, status.message);
        fflush(stdout);
        fprintf(stderr, "%s: %s\n", klab_base_name(argv[0]), message->str);
        if (interrupt_signal)
            invocation.exit_status = 128 + interrupt_signal;
        else if (invocation.exit_status != KLAB_EXIT_FAILED) /* A wrong result outranks a plot that was not drawn. */
            invocation.exit_status = KLAB_EXIT_USAGE;
    }
    return invocation.exit_status;
}
