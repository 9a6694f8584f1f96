#include "harness/module/shared_object.h"

#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>

#include "base/io/files.h"

static int read_abi(Elf *elf, const GElf_Sym *entry) {
    Elf_Scn *section = elf_getscn(elf, entry->st_shndx);
    const Elf_Data *data = elf_getdata(section, NULL);
    GElf_Shdr header;
    int abi = 0;
    if (gelf_getshdr(section, &header) && data && data->d_buf && data->d_size >= sizeof abi &&
        entry->st_value - header.sh_addr <= data->d_size - sizeof abi)
        memcpy(&abi, (char *)data->d_buf + (entry->st_value - header.sh_addr), sizeof abi);
    return abi;
}

/* What klab looks for, and what a linker adds. */
static bool is_usual_export(const char *name) {
    return g_regex_match_simple(
        "^(klab_(module_entry|build_commit|build_settings)|_init|_fini|_edata|_end|__bss_start)$", name, G_REGEX_RAW,
        0);
}

static void read_symbols(Elf *elf, Elf_Data *table, size_t names, klab_shared_object *object) {
    bool has_main = false;
    bool calls_klab_main = false;
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(table, i, &symbol); i++) {
        const char *name = elf_strptr(elf, names, symbol.st_name);
        calls_klab_main |= g_strcmp0(name, "klab_host_main") == 0;
        if (!name || symbol.st_shndx == SHN_UNDEF || GELF_ST_BIND(symbol.st_info) == STB_LOCAL)
            continue;
        has_main |= strcmp(name, "main") == 0;
        object->exports_more = object->exports_more || !is_usual_export(name);
        object->exports_unique |= GELF_ST_BIND(symbol.st_info) == STB_GNU_UNIQUE;
        if (strcmp(name, "klab_module_entry") == 0) {
            object->has_entry = true;
            object->abi = read_abi(elf, &symbol);
        }
    }
    object->is_program = has_main && calls_klab_main;
    object->is_whole = true;
}

static void read_needs(Elf *elf, Elf_Data *table, size_t names, const char *origin, klab_shared_object *object) {
    GElf_Dyn item;
    for (int i = 0; gelf_getdyn(table, i, &item); i++) {
        const char *text = elf_strptr(elf, names, item.d_un.d_val);
        if (text && item.d_tag == DT_NEEDED)
            klab_words_add(object->libraries, text);
        if (text && (item.d_tag == DT_RUNPATH || item.d_tag == DT_RPATH)) {
            g_autoptr(GString) folders = g_string_new(text);
            g_string_replace(folders, "${ORIGIN}", "$ORIGIN", 0);
            g_auto(GStrv) parts = g_strsplit(folders->str, ":", 0);
            for (char **part = parts; *part; part++) {
                g_string_assign(folders, *part);
                g_string_replace(folders, "$ORIGIN", origin, 0);
                klab_words_add(object->folders, folders->str);
            }
        }
    }
}

klab_status klab_shared_object_read(klab_shared_object *object, const char *path) {
    *object = (klab_shared_object){.libraries = klab_words_new(), .folders = klab_words_new()};
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return klab_file_error("read", path);
    g_autofree char *origin = g_path_get_dirname(path);
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file, ELF_C_READ, NULL);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
        if (header.sh_type == SHT_DYNSYM)
            read_symbols(elf, elf_getdata(section, NULL), header.sh_link, object);
        if (header.sh_type == SHT_DYNAMIC)
            read_needs(elf, elf_getdata(section, NULL), header.sh_link, origin, object);
    }
    elf_end(elf);
    close(file);
    return klab_ok();
}

void klab_shared_object_free(klab_shared_object *object) {
    g_clear_pointer(&object->libraries, g_ptr_array_unref);
    g_clear_pointer(&object->folders, g_ptr_array_unref);
}

bool klab_is_language_runtime(const char *library) {
    return g_regex_match_simple("^(lib(c|m|dl|rt|pthread|stdc\\+\\+|gcc_s|gomp)\\.so|ld-)", library, G_REGEX_RAW, 0);
}
