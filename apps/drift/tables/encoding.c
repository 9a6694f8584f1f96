#include "apps/drift/tables/encoding.h"

#include <math.h>
#include <string.h>
#include <sys/resource.h>

#include "apps/common/source.h"
#include "apps/drift/tables/bulk.h"
#include "base/device/numbers.h"
#include "base/io/host_memory.h"

/* A row takes this much while it is read, and afterwards. */
enum { ROW_BYTES = 80, SAMPLE_BYTES = 1 << 20, PAGE_BYTES = 4096 };
enum { FIRST_BYTES = 8 }; /* Zero bytes further on are damage, or part of a footer. */

klab_status klab_smlm_require_memory(const klab_smlm_table *table, size_t bytes, double rows, size_t row_bytes) {
    const double needed = fmin((double)bytes + rows * (double)(ROW_BYTES + row_bytes), 0x1p63);
    klab_status status = klab_host_memory_allows((size_t)needed);
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && needed > (double)limit.rlim_cur)
        status = KLAB_FAIL(KLAB_NO_MEMORY, "it needs %.3g GB of host memory, and ulimit allows %.3g GB", needed / 1e9,
                           (double)limit.rlim_cur / 1e9);
    if (klab_failed(status))
        return KLAB_FAIL(KLAB_NO_MEMORY, "%s has about %.2g rows: %s", table->name, rows, status.message);
    return klab_ok();
}

/* The threads share the page faults, which would take longer than the reading. */
static klab_status allocate(GString *text, size_t bytes) {
    KLAB_TRY(klab_host_memory_allows(bytes));
    KLAB_TRY(klab_text_reserve(text, bytes));
    klab_ask_for_huge_pages(text->str, bytes);
#pragma omp parallel for schedule(static) if (bytes > SAMPLE_BYTES)
    for (size_t at = 0; at < bytes; at += PAGE_BYTES)
        text->str[at] = '\0';
    return klab_ok();
}

static bool starts_with(const GString *text, const char *bytes) {
    return text->len >= strlen(bytes) && memcmp(text->str, bytes, strlen(bytes)) == 0;
}

klab_status klab_smlm_refuse_other_formats(const klab_smlm_table *table) {
    static const char *const FORMATS[][2] = {{"PK\3\4", "a workbook or a zip archive"},
                                             {"\xd0\xcf\x11\xe0", "a workbook"},
                                             {"\x89HDF", "an HDF5 file"},
                                             {"MATLAB 5.0 MAT", "a MATLAB file"},
                                             {"MATLAB 7.3 MAT", "a MATLAB file"},
                                             {"\x1f\x8b", "compressed with gzip"}};
    for (size_t i = 0; i < KLAB_LENGTH(FORMATS); i++)
        if (starts_with(table->text, FORMATS[i][0]))
            return KLAB_FAIL(KLAB_INVALID, "%s is %s; save the table as plain CSV", table->name, FORMATS[i][1]);
    if (memchr(table->text->str, '\0', klab_min(table->text->len, FIRST_BYTES)))
        return KLAB_FAIL(KLAB_INVALID,
                         "%s, line 1: it has zero bytes, as UTF-32 has, or UTF-16 without a byte-order mark; save the "
                         "table as UTF-8",
                         table->name);
    return table->text->len > 0 ? klab_ok() : KLAB_FAIL(KLAB_INVALID, "%s is empty", table->name);
}

/* The byte-order mark stays in the text, and so comes back when that is stored. */
static klab_status decode(klab_smlm_table *table) {
    table->encoding = starts_with(table->text, "\xff\xfe")   ? "UTF-16LE"
                      : starts_with(table->text, "\xfe\xff") ? "UTF-16BE"
                                                             : NULL;
    if (!table->encoding)
        return klab_ok();
    KLAB_TRY(klab_host_memory_allows(table->text->len / 2 * 3));
    g_autoptr(GString) wide = table->text;
    table->text = g_string_new(NULL);
    return klab_text_convert(table->text, wide, table->encoding, "UTF-8", table->name);
}

/* From the second half of the sample, which is past any titles. */
static double guess_rows(const GString *sample, size_t bytes) {
    size_t ends[2] = {0};
    for (size_t i = sample->len / 2; i < sample->len; i++) {
        ends[0] += sample->str[i] == '\n';
        ends[1] += sample->str[i] == '\r';
    }
    return (double)klab_max(ends[0], ends[1]) * (double)bytes / ((double)sample->len / 2 + 1);
}

klab_status klab_smlm_load(klab_smlm_table *table, const char *path, size_t row_bytes) {
    *table = (klab_smlm_table){.text = g_string_new(NULL), .layout.names = klab_words_new()};
    KLAB_SCOPED(klab_source_close) klab_source source = {0};
    KLAB_TRY(klab_source_open(&source, path));
    table->name = source.name;
    size_t bytes = 0;
    KLAB_TRY(klab_source_measure(&source, SIZE_MAX, &bytes));
    KLAB_LOCAL_TEXT(sample);
    KLAB_TRY(allocate(sample, SAMPLE_BYTES));
    KLAB_TRY(klab_source_read(&source, sample->str, klab_min(bytes, SAMPLE_BYTES), &sample->len));
    KLAB_TRY(klab_smlm_require_memory(table, bytes, guess_rows(sample, bytes), row_bytes));
    KLAB_TRY(allocate(table->text, bytes));
    memcpy(table->text->str, sample->str, sample->len);
    size_t rest = 0;
    KLAB_TRY(klab_source_read(&source, table->text->str + sample->len, bytes - sample->len, &rest));
    g_string_set_size(table->text, sample->len + rest);
    return decode(table);
}

klab_status klab_smlm_store(const klab_smlm_table *table, const GString *text, klab_sink *sink) {
    if (!table->encoding)
        return klab_sink_write(sink, text->str, text->len);
    KLAB_LOCAL_TEXT(wide);
    KLAB_TRY(klab_text_convert(wide, text, "UTF-8", table->encoding, table->name));
    return klab_sink_write(sink, wide->str, wide->len);
}
