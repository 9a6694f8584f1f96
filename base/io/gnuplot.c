#include "base/io/gnuplot.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/device/numbers.h"
#include "base/io/files.h"
#include "base/io/program.h"

klab_status klab_gnuplot_check(const char *terminal) {
    KLAB_LOCAL_TEXT(output);
    if (!terminal) {
        const klab_status status = klab_program_run((const char *const[]){"gnuplot", "--version", NULL}, &output);
        return klab_failed(status) ? KLAB_FAIL(KLAB_REFUSED, "--plot needs gnuplot: %s", status.message) : status;
    }
    KLAB_LOCAL_TEXT(command);
    klab_text_add(&command, "set terminal %s", terminal);
    const klab_status status =
        klab_program_run((const char *const[]){"gnuplot", "-d", "-e", klab_text_get(&command), NULL}, &output);
    if (klab_failed(status))
        return KLAB_FAIL(KLAB_REFUSED, "--plot needs gnuplot, with its %s terminal: %s", terminal, status.message);
    return status;
}

klab_status klab_gnuplot_format(const char *path, const char **format) {
    static const char *const FORMATS[] = {"png", "svg", "pdf", NULL};
    for (const char *const *known = FORMATS; *known; known++) {
        if (klab_has_ending(path, *known)) {
            *format = *known;
            return klab_ok();
        }
    }
    return KLAB_FAIL(KLAB_INVALID, "--plot needs a name that ends in .png, .svg or .pdf, not '%s'", path);
}

klab_status klab_picture_check(const klab_text *picture, const char *format) {
    static const struct {
        const char *format, *ending;
        size_t bytes;
    } ENDINGS[] = {{"png", "IEND\xae\x42\x60\x82", 8}, {"svg", "</svg>", 6}, {"pdf", "%%EOF", 5}, {"gif", "\0;", 2}};
    size_t length = picture->length;
    while (length > 0 && isspace((unsigned char)picture->data[length - 1]))
        length--;
    for (size_t i = 0; i < KLAB_LENGTH(ENDINGS); i++)
        if (strcmp(format, ENDINGS[i].format) == 0 &&
            (length < ENDINGS[i].bytes ||
             memcmp(picture->data + length - ENDINGS[i].bytes, ENDINGS[i].ending, ENDINGS[i].bytes) != 0))
            return KLAB_FAIL(KLAB_IO_ERROR,
                             "gnuplot's %s breaks off after %zu bytes: the disk is full, or a file's size is limited",
                             format, picture->length);
    return klab_ok();
}

enum { SCRIPT, DATA, PICTURE, EXTRA, FILES };

typedef struct memory_files {
    int count;
    int file[FILES];
    char path[FILES][32];
} memory_files;

static void close_files(memory_files *files) {
    while (files->count > 0)
        close(files->file[--files->count]);
}

/* It stays open across exec, where the same path leads to it. `contents` may be NULL. */
static klab_status add_file(memory_files *files, const klab_text *contents) {
    const int file = memfd_create("klab-gnuplot", 0);
    if (file < 0)
        return klab_file_error("create", "a file for gnuplot");
    char *path = files->path[files->count];
    files->file[files->count++] = file;
    snprintf(path, sizeof files->path[0], "/proc/self/fd/%d", file);
    return contents ? klab_file_write(path, contents) : klab_ok();
}

klab_status klab_gnuplot_draw(klab_drawing drawing, klab_text *picture) {
    KLAB_LOCAL_TEXT(script);
    KLAB_TRY(drawing.settings ? klab_text_status(drawing.settings) : klab_ok());
    klab_text_add(&script, "kind = \"%s\"\n%s\n%s", drawing.format,
                  drawing.settings ? klab_text_get(drawing.settings) : "", (const char *)drawing.script);
    KLAB_SCOPED(close_files) memory_files files = {0};
    const klab_text *const contents[FILES] = {[SCRIPT] = &script, [DATA] = drawing.data, [EXTRA] = drawing.extra};
    for (int i = 0; i < FILES; i++)
        KLAB_TRY(add_file(&files, contents[i]));

    const char *arguments[FILES + 5] = {"gnuplot", "-d", "-c", files.path[SCRIPT]};
    const char **next = arguments + 4;
    if (drawing.word)
        *next++ = drawing.word;
    *next++ = files.path[DATA];
    *next++ = files.path[PICTURE];
    *next = drawing.extra ? files.path[EXTRA] : NULL;
    KLAB_LOCAL_TEXT(printed);
    KLAB_TRY(klab_program_run(arguments, &printed));
    KLAB_TRY(klab_file_read(files.path[PICTURE], picture));
    return klab_picture_check(picture, drawing.format);
}
