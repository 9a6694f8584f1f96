/* The comment for a pull request. */
#include "harness/compare/output.h"

enum { MOST_REMARK_BYTES = 6000, MOST_OPEN_ROWS = 25 };

static void add_picture(const char *url, klab_text *comment) {
    if (!url) {
        klab_text_add(comment, "<!-- klab:plot -->\n\n");
        return;
    }
    klab_text_add(comment, "![The change at each point, with its interval](");
    for (const unsigned char *at = (const unsigned char *)url; *at; at++)
        klab_text_add(comment, *at <= ' ' || *at > '~' || strchr("()<>\"\\`", *at) ? "%%%02X" : "%c", *at);
    klab_text_add(comment, ")\n\n");
}

static klab_status add_row(const klab_verdicts *comparison, const klab_compared *point, klab_text *row) {
    KLAB_LOCAL_WORDS(cells);
    KLAB_LOCAL_TEXT(note);
    KLAB_TRY(klab_point_cells(point, &cells));
    klab_point_note(comparison, point, &note);
    klab_text_add(row, point->fails ? "| **%s** | " : "| %s | ", cells.at[0]);
    klab_add_markdown(row, cells.at[1]);
    if (note.length) {
        klab_text_add(row, "<br><sub>");
        klab_add_markdown(row, note.data);
        klab_text_add(row, "</sub>");
    }
    for (size_t i = 2; i < cells.count; i++)
        klab_text_add(row, " | %s", cells.at[i]);
    klab_text_add(row, " |\n");
    return klab_text_status(row);
}

/* Ranks `first` to `end`. With a `summary`, the table is folded. */
static klab_status add_table(const klab_verdicts *comparison, size_t first, size_t end, const char *summary,
                             klab_text *comment) {
    if (first == end)
        return klab_ok();
    if (summary)
        klab_text_add(comment, "<details><summary>%zu %s point%s</summary>\n\n", end - first, summary,
                      end - first == 1 ? "" : "s");
    for (size_t i = 0; i < KLAB_POINT_CELLS; i++)
        klab_text_add(comment, "| %s ", KLAB_POINT_HEADINGS[i]);
    klab_text_add(comment, "|\n|---|---|--:|--:|--:|--:|--:|\n");
    for (; first < end; first++) {
        KLAB_LOCAL_TEXT(row);
        KLAB_TRY(add_row(comparison, comparison->ranked[first], &row));
        if (!klab_append_if_fits(comment, &row, summary ? KLAB_COMMENT_BYTES : KLAB_COMMENT_BYTES / 2))
            break;
    }
    if (first < end)
        klab_text_add(comment, "\n%zu more do not fit here; " KLAB_COMPARISON_FILE " has them all.\n", end - first);
    klab_text_add(comment, "\n%s", summary ? "</details>\n\n" : "");
    return klab_ok();
}

/* In <pre>, where nothing is taken for a mention, so that the commands can be copied as they are. */
static void add_reruns(const klab_verdicts *comparison, size_t end, const char *program, klab_text *comment) {
    KLAB_LOCAL_TEXT(lines);
    for (size_t i = 0; i < end; i++) {
        KLAB_LOCAL_TEXT(command);
        KLAB_LOCAL_TEXT(line);
        klab_point_rerun(comparison, comparison->ranked[i], program, &command);
        for (const char *at = klab_text_get(&command); *at; at++)
            klab_text_add(&line, strchr("<>&@`[", *at) ? "&#%d;" : "%c", *at);
        klab_text_add(&line, "%s", line.length ? "\n" : "");
        klab_append_if_fits(&lines, &line, KLAB_COMMENT_BYTES / 5);
    }
    if (lines.length)
        klab_text_add(comment, "<details><summary>To run them again</summary>\n\n<pre>\n%s</pre>\n\n</details>\n\n",
                      lines.data);
}

static klab_status add_remarks(const klab_verdicts *comparison, klab_text *comment) {
    KLAB_LOCAL_WORDS(remarks);
    KLAB_TRY(klab_list_remarks(comparison, &remarks));
    const size_t limit = comment->length + MOST_REMARK_BYTES;
    for (size_t i = 0; i < remarks.count && comment->length < limit; i++) {
        klab_text_add(comment, "- ");
        klab_add_markdown(comment, remarks.at[i]);
        klab_text_add(comment, "\n");
    }
    klab_text_add(comment, "\n");
    return klab_ok();
}

klab_status klab_comparison_comment(const klab_verdicts *comparison, const char *program, const char *plot_url,
                                    klab_text *comment) {
    const size_t notable =
        comparison->count - comparison->tally[KLAB_VERDICT_SAME] - comparison->tally[KLAB_VERDICT_SKIPPED];
    const size_t open = notable < MOST_OPEN_ROWS ? notable : MOST_OPEN_ROWS;
    klab_text_add(comment, "## ");
    klab_add_headline(comparison, klab_add_markdown, comment);
    klab_text_add(comment, "\n\n");
    klab_add_synopsis(comparison, comment);
    klab_text_add(comment, "\n");
    add_picture(plot_url, comment);
    KLAB_TRY(add_table(comparison, 0, open, NULL, comment));
    add_reruns(comparison, notable, program, comment);
    KLAB_TRY(add_remarks(comparison, comment));
    KLAB_TRY(add_table(comparison, open, notable, "more notable", comment));
    KLAB_TRY(add_table(comparison, notable, comparison->count, "unchanged", comment));
    return klab_text_status(comment);
}
