/* The page's account of the machine and the build: from run.json, or for a bare CSV from its rows. */
#include "harness/report/page.h"

static void add_fact(GString *html, const char *term, const char *value) {
    if (*value == '\0')
        return;
    klab_html_element(html, "dt", term);
    klab_html_element(html, "dd", value);
}

static double number_in(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

static void add_device(GString *html, const json_t *device, const char *term, const char *processors) {
    if (!device)
        return;
    KLAB_LOCAL_TEXT(text);
    g_string_append(text, klab_json_text(device, "name"));
    if (number_in(device, "arch") > 0)
        g_string_append_printf(text, ", sm_%.0f", number_in(device, "arch"));
    g_string_append_printf(text, ", %.0f %s, %.1f GiB of memory, %.1f MiB of cache", number_in(device, "processors"),
                           processors, number_in(device, "memory_bytes") / 0x1p30,
                           number_in(device, "cache_bytes") / 0x1p20);
    add_fact(html, term, text->str);
    add_fact(html, "Driver", klab_json_text(device, "driver"));
    add_fact(html, "Timer", klab_json_text(device, "timer"));
    add_fact(html, "Flush", klab_json_text(device, "flush"));
}

static void add_compiler(GString *html, const char *term, const char *compiler, const char *flags) {
    KLAB_LOCAL_TEXT(text);
    if (*compiler)
        g_string_append_printf(text, "%s %s", compiler, flags);
    add_fact(html, term, text->str);
}

static void add_manifest(GString *html, const json_t *manifest) {
    const json_t *devices = json_object_get(manifest, "devices"), *build = json_object_get(manifest, "build");
    const json_t *resumptions = json_object_get(manifest, "resumed_by");
    add_device(html, json_object_get(devices, "cuda"), "GPU", "SMs");
    add_device(html, json_object_get(devices, "cpu"), "CPU", "threads");
    add_compiler(html, "C compiler", klab_json_text(build, "c_compiler"), klab_json_text(build, "c_flags"));
    add_compiler(html, "CUDA compiler", klab_json_text(build, "cuda_compiler"), klab_json_text(build, "cuda_flags"));
    add_fact(html, "Python", klab_json_text(build, "python"));
    add_fact(html, "klab", klab_json_text(build, "klab"));
    add_fact(html, "Command", klab_json_text(manifest, "command"));
    for (size_t i = 0; i < json_array_size(resumptions); i++)
        if (json_is_string(json_array_get(resumptions, i)))
            add_fact(html, "Resumed by", json_string_value(json_array_get(resumptions, i)));
}

static void add_devices_of_rows(GString *html, const klab_table *results) {
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t row = 0; row < results->rows; row++) {
        const char *device = klab_table_text(results, row, "device");
        if (g_hash_table_add(seen, (char *)device))
            add_fact(html, "Device", device);
    }
}

void klab_page_machine(const klab_page *page, GString *html) {
    g_string_append(html, "<dl>\n");
    if (page->manifest)
        add_manifest(html, page->manifest);
    else
        add_devices_of_rows(html, &page->run->results);
    g_string_append(html, "</dl>\n");
}
