/* What the pages say of the tree and of the programs is so: links, flags, and which folder may use which. */
#include <ctype.h>
#include <glob.h>
#include <regex.h>
#include <string.h>
#include <unistd.h>

#include "tests/support/support.h"

#define FLAG "(^|[[ `])(--[a-z0-9][a-z0-9_-]*)"

/* The second group of the next match from `*at` on, or NULL. `*at` moves past that group. */
static const char *next_match(const char *pattern, const char **at) {
    regex_t regex;
    regmatch_t groups[3];
    assert_int_equal(regcomp(&regex, pattern, REG_EXTENDED | REG_NEWLINE), 0);
    const bool is_found = regexec(&regex, *at, KLAB_LENGTH(groups), groups, 0) == 0;
    regfree(&regex);
    if (!is_found)
        return NULL;
    const char *match = test_format("%.*s", (int)(groups[2].rm_eo - groups[2].rm_so), *at + groups[2].rm_so);
    *at += groups[2].rm_eo;
    return match;
}

/* `check` returns how many things it looked at. */
static void check_pages(size_t (*check)(const char *page, const char *text)) {
    const char *const patterns[] = {"README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs/*.md", "docs/*/*.md"};
    glob_t pages = {0};
    size_t checked = 0;
    for (size_t i = 0; i < KLAB_LENGTH(patterns); i++)
        glob(in_source(patterns[i]), i > 0 ? GLOB_APPEND : 0, NULL, &pages);
    for (size_t i = 0; i < pages.gl_pathc; i++)
        checked += check(pages.gl_pathv[i], read_file(pages.gl_pathv[i], NULL));
    globfree(&pages);
    assert_true(checked > 0);
}

/* ---- Links ---- */

/* GitHub's anchor for a heading is in lower case, with hyphens for spaces and without other punctuation. */
static bool has_anchor(const char *text, const char *anchor) {
    for (const char *heading; (heading = next_match("(^#+ )(.*)", &text));) {
        char *made = test_memory(strlen(heading) + 1);
        for (char *end = made; *heading; heading++)
            if (isalnum((unsigned char)*heading) || strchr(" -_", *heading))
                *end++ = (char)(*heading == ' ' ? '-' : tolower((unsigned char)*heading));
        if (strcmp(made, anchor) == 0)
            return true;
    }
    return false;
}

static size_t check_links(const char *page, const char *text) {
    KLAB_LOCAL_TEXT(folder);
    size_t count = 0;
    for (const char *link; (link = next_match("(]\\()([^): ]+)\\)", &text)); count++) {
        const int length = (int)strcspn(link, "#");
        const char *target = length > 0 ? test_format("%s/%.*s", klab_folder_of(folder, page), length, link) : page;
        require(access(target, F_OK) == 0, "%s links to %s, which is not there", page, link);
        require(!link[length] || has_anchor(read_file(target, NULL), link + length + 1),
                "%s links to %s, and there is no such heading", page, link);
    }
    return count;
}

static void links_and_anchors_resolve(void **state) {
    (void)state;
    check_pages(check_links);
}

/* ---- Flags ---- */

static bool names_flag(const char *help, const char *flag) {
    for (const char *at = help; (at = strstr(at, flag)); at++) {
        const char after = at[strlen(flag)];
        if (!isalnum((unsigned char)after) && after != '-' && after != '_')
            return true;
    }
    return false;
}

/* `command` is "klab run ..." or "klab-wave ...". NULL for a program that this build lacks. */
static const char *help_for(const char *command) {
    const char *program = in_build(next_match("()([^ ]+)", &command));
    if (!klab_is_file(program))
        return NULL;
    return strcmp(klab_base_name(program), "klab") == 0
               ? expect_exit(0, program, next_match("()([^ ]+)", &command), "--help").out
               : expect_exit(0, program, "--help").out;
}

/* A command with a flag, in backticks or on an indented or fenced line, up to a comment or another command. */
static size_t check_commands(const char *page, const char *text) {
    const char *pattern = "(^ *|`|build/|[&|] |none )(klab(-[a-z0-9]+| [a-z]+) [^`#;&\n]*--[^`#;&\n]*)";
    size_t count = 0;
    for (const char *command; (command = next_match(pattern, &text));) {
        const char *help = help_for(command);
        const char *passed_on = strstr(command, " -- ");
        const char *rest = passed_on ? test_format("%.*s", (int)(passed_on - command), command) : command;
        for (const char *flag; help && (flag = next_match(FLAG, &rest)); count++)
            require(names_flag(help, flag), "%s has `%s`, which takes no %s", page, command, flag);
    }
    return count;
}

static void commands_take_the_flags_that_they_are_shown_with(void **state) {
    (void)state;
    check_pages(check_commands);
}

/* The sources and not --help, since a build may lack some of the programs. */
static size_t check_lone_flags(const char *page, const char *text) {
    static const char OTHER_TOOLS[] = "--static --no-compress --cap-add";
    const char *script = "cd \"$KLAB_SOURCE\" && grep -rIhoE --exclude='*.md' --exclude='test_*' -e '--[a-z0-9_-]+' "
                         "lab apps base bench harness plots scripts tests/study docs";
    const char *known = expect_exit(0, "sh", "-c", script).out;
    size_t count = 0;
    for (const char *flag; (flag = next_match("(`)(--[a-z0-9][a-z0-9_-]*)", &text)); count++)
        require(names_flag(known, flag) || names_flag(OTHER_TOOLS, flag), "%s names %s, which nothing takes", page,
                flag);
    return count;
}

static void flags_that_are_named_exist(void **state) {
    (void)state;
    check_pages(check_lone_flags);
}

/* ---- The layout in CONTRIBUTING.md ---- */

static void a_folder_includes_only_what_it_may_use(void **state) {
    (void)state;
    const char *const rules[][2] = {
        {"base/device", "base/device"},
        {"base/io", "base/(io|device)"},
        {"apps/common", "(apps/common|base)"},
        {"harness", "(harness|base)"},
        {"apps", "(apps|base)"},
        {"bench", "(bench|harness|base|apps/drift/tables)"},
        {"kernels", "(kernels|base/device)"},
    };
    const char *script = "cd \"$KLAB_SOURCE\" && grep -rE '^#include \".*/' $0 | grep -vE \"include .$1/\"";
    for (size_t i = 0; i < KLAB_LENGTH(rules); i++) {
        const finished search = run_program("sh", "-c", script, rules[i][0], rules[i][1]);
        require(!*search.out && !*search.err, "%s%s", search.out, search.err);
    }
}

/* harness/meson.build lists them in order. */
static void includes_among_the_harness_folders_run_one_way(void **state) {
    (void)state;
    const char *script = "cd \"$KLAB_SOURCE\" && grep -rE '^ *# *include \"(harness|\\.\\.)/' \"harness/$0\" | "
                         "grep -vE \"include .harness/($1)/\"";
    const char *listing = read_file(in_source("harness/meson.build"), NULL);
    KLAB_LOCAL_TEXT(allowed);
    size_t count = 0;
    for (const char *folder; (folder = next_match("(^subdir\\(')([a-z_]+)", &listing)); count++) {
        g_string_append_printf(allowed, "%s%s", count ? "|" : "", folder);
        const finished search = run_program("sh", "-c", script, folder, allowed->str);
        require(!*search.out && !*search.err, "%s%s", search.out, search.err);
    }
    glob_t folders = {0};
    assert_int_equal(glob(in_source("harness/*/"), 0, NULL, &folders), 0);
    const size_t present = folders.gl_pathc;
    globfree(&folders);
    require(count == present, "harness/meson.build lists %zu of the %zu folders", count, present);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(links_and_anchors_resolve),
        scratch_test(commands_take_the_flags_that_they_are_shown_with),
        scratch_test(flags_that_are_named_exist),
        scratch_test(a_folder_includes_only_what_it_may_use),
        scratch_test(includes_among_the_harness_folders_run_one_way),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
