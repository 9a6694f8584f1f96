#include "base/io/columns.h"

#include <string.h>

enum { MAX_COLUMNS = 16 };

/* In UTF-8 characters. */
static int width_of(const char *cell) {
    int width = 0;
    for (; *cell; cell++)
        width += (*cell & 0xc0) != 0x80;
    return width;
}

void klab_columns_format(const klab_words *cells, const char *alignments, klab_text *text) {
    const size_t columns = strnlen(alignments, MAX_COLUMNS);
    int widths[MAX_COLUMNS] = {0};
    for (size_t i = 0; i < cells->count; i++)
        if (width_of(cells->at[i]) > widths[i % columns])
            widths[i % columns] = width_of(cells->at[i]);

    int owed = 0; /* Spaces are written only before text, so that no line ends in them. */
    for (size_t i = 0; i < cells->count; i++) {
        const size_t column = i % columns;
        const int padding = widths[column] - width_of(cells->at[i]);
        owed += 2 + (alignments[column] == 'r' ? padding : 0);
        if (*cells->at[i]) {
            klab_text_add(text, "%*s", owed, "");
            klab_text_add_printable(text, cells->at[i]);
            owed = 0;
        }
        owed += alignments[column] == 'r' ? 0 : padding;
        if (column + 1 == columns) {
            klab_text_add(text, "\n");
            owed = 0;
        }
    }
}
