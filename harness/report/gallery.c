#include "harness/report/gallery.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/io/files.h"

static const char LIST[] = ".klab-plots";

/* FNV-1a: it only has to notice an edit. */
static void add_entry(klab_text *entry, const char *name, const klab_text *contents) {
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < contents->length; i++)
        hash = (hash ^ (unsigned char)contents->data[i]) * 0x100000001b3;
    klab_text_add(entry, "%016" PRIx64 " %s", hash, name);
}

klab_status klab_gallery_add(const char *folder, const char *name, const klab_text *contents) {
    KLAB_LOCAL_TEXT(path);
    KLAB_LOCAL_TEXT(entry);
    add_entry(&entry, name, contents);
    klab_text_add(&entry, "\n");
    KLAB_TRY(klab_file_append(klab_path_join(&path, folder, LIST), &entry));
    return klab_file_write(klab_path_join(&path, folder, name), contents);
}

static klab_status remove_if_unchanged(const char *folder, const char *listed) {
    KLAB_LOCAL_TEXT(path);
    KLAB_LOCAL_TEXT(contents);
    KLAB_LOCAL_TEXT(entry);
    const char *space = strchr(listed, ' ');
    if (!space || strchr(space, '/') || !klab_is_file(klab_path_join(&path, folder, space + 1)))
        return klab_ok();
    KLAB_TRY(klab_file_read(path.data, &contents));
    add_entry(&entry, space + 1, &contents);
    if (strcmp(klab_text_get(&entry), listed) != 0)
        return klab_ok();
    return unlink(path.data) == 0 ? klab_ok() : klab_file_error("remove", path.data);
}

klab_status klab_gallery_clear(const char *folder) {
    KLAB_LOCAL_TEXT(path);
    KLAB_LOCAL_TEXT(list);
    KLAB_LOCAL_WORDS(entries);
    if (!klab_is_file(klab_path_join(&path, folder, LIST)))
        return klab_ok();
    KLAB_TRY(klab_file_read(path.data, &list));
    KLAB_TRY(klab_words_split(&entries, klab_text_get(&list), '\n'));
    for (size_t i = 0; i < entries.count; i++)
        KLAB_TRY(remove_if_unchanged(folder, entries.at[i]));
    return unlink(path.data) == 0 ? klab_ok() : klab_file_error("remove", path.data);
}
