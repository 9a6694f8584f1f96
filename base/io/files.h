/* Files that are either whole or untouched. Every failure names the path and the cause. */
#ifndef KLAB_IO_FILES_H
#define KLAB_IO_FILES_H

#include "base/io/text.h"

/* "cannot <doing> <path>: <errno's text>". */
klab_status klab_file_error(const char *doing, const char *path);

/* Like mkdir -p. */
klab_status klab_make_folder(const char *path);

/* Replaces `text` with folder/name, and returns it. */
const char *klab_path_join(klab_text *text, const char *folder, const char *name);
const char *klab_base_name(const char *path);

bool klab_is_file(const char *path);

/* Appends the file's bytes to `contents`. */
klab_status klab_file_read(const char *path, klab_text *contents);

/* Writes beside the file and renames. What is no regular file, such as /dev/stdout, is written directly. */
klab_status klab_file_write(const char *path, const klab_text *contents);

/* Appends all of `contents` or, as on a full disk, none of it. */
klab_status klab_file_append(const char *path, const klab_text *contents);

#endif
