/* klab new */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/io/files.h"
#include "base/io/scripts.h"
#include "harness/cli/commands.h"
#include "harness/module/origin.h"
#include "harness/sweep/key.h"

/* The files of templates/. Each NAME in them becomes the case's name. That never stands alone as an identifier, so it
 * may be a keyword, or the name of a library's function. */
extern const klab_script KLAB_TEMPLATES[];

static klab_status find_template(const char *path, const char **text) {
    for (const klab_script *file = KLAB_TEMPLATES; file->name; file++) {
        *text = (const char *)file->text;
        if (klab_file_kind_of(file->name) == klab_file_kind_of(path))
            return klab_ok();
    }
    return KLAB_FAIL(KLAB_INVALID, "cannot write %s: give NAME or NAME.cu, NAME.py for Triton, or NAME.cpp or NAME.c",
                     path);
}

/* "kernels/fused-gelu.cu" gives fused_gelu. */
static klab_status name_case(const char *path, char **name) {
    const char *base = klab_base_name(path);
    *name = g_strdelimit(g_strndup(base, (size_t)(strrchr(base, '.') - base)), "-. ", '_');
    if (!g_regex_match_simple("^[A-Za-z][A-Za-z0-9_]*$", *name, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0))
        return KLAB_FAIL(KLAB_INVALID,
                         "cannot name a case after %s: begin with a letter from a to z, and go on with those, digits, "
                         "_ or -",
                         path);
    if (klab_is_ceiling(*name))
        return KLAB_FAIL(KLAB_INVALID, "cannot name a case %s: " KLAB_CEILING_PREFIX " begins klab's own", *name);
    return klab_ok();
}

static klab_status create(const char *path, const GString *contents) {
    KLAB_TRY(klab_make_folder_of(path));
    const int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0)
        return errno == EEXIST ? KLAB_FAIL(KLAB_INVALID, "%s exists, and is left as it is; give another name", path)
                               : klab_file_error("create", path);
    const bool is_written = klab_write_all(file, contents->str, contents->len, -1);
    if (close(file) == 0 && is_written)
        return klab_ok();
    const klab_status status = klab_file_error("write", path);
    unlink(path);
    return status;
}

static klab_status command_new(klab_invocation *invocation, const klab_command_options *options) {
    if (options->operands->len != 1)
        return KLAB_FAIL(KLAB_INVALID, "give one name, as in: new softmax");
    const char *given = klab_word(options->operands, 0);
    g_autofree char *path =
        g_strconcat(*given == '-' ? "./" : "", given, strchr(klab_base_name(given), '.') ? "" : ".cu", NULL);
    g_autofree char *name = NULL;
    const char *template = NULL;
    KLAB_TRY(find_template(path, &template));
    KLAB_TRY(name_case(path, &name));
    g_autoptr(GString) source = g_string_new(template);
    g_string_replace(source, "NAME", name, 0);
    KLAB_TRY(create(path, source));

    g_autoptr(GString) next = g_string_new("Wrote ");
    klab_text_add_printable(next, path);
    g_string_append(next, ". To check, time and plot it:\n    ");
    klab_text_add_shell_word(next, invocation->argv[0]);
    g_string_append(next, " run ");
    klab_text_add_shell_word(next, path);
    g_string_append(next, " --report\n");
    return klab_print(next);
}

const klab_command klab_new_command = {
    .name = "new",
    .operands = "NAME[.py|.cpp|.c]",
    .about = "write NAME.cu, a case that is ready to run; .py is Triton, and .cpp and .c are for the CPU",
    .example = "new softmax",
    .run = command_new,
    .syntax = {.tables = {klab_help_flags}},
};
