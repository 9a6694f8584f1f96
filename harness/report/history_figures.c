/* Which plots a history calls for. */
#include "harness/report/chooser.h"
#include "harness/report/runs.h"

enum { HISTORIES_PER_PAGE = 6 };

static void choose_histories(klab_chooser *c, const GArray *rows) {
    g_autoptr(GPtrArray) problems = KLAB_GROUP_BY(c->results, rows, "params");
    g_autoptr(GPtrArray) timed = g_ptr_array_new();
    for (size_t i = 0; i < problems->len; i++)
        if (klab_any_row(c->results, problems->pdata[i], klab_row_is_timed))
            g_ptr_array_add(timed, problems->pdata[i]);
    klab_chooser_add_pages(c, (klab_figure){.script = "history", .detail = "device", .is_page = true}, timed,
                           HISTORIES_PER_PAGE);
}

void klab_figures_choose_history(const klab_table *history, klab_figures *figures) {
    KLAB_SCOPED(klab_chooser_free) klab_chooser c = klab_chooser_for(history, figures);
    g_autoptr(GPtrArray) cases = KLAB_GROUP_BY(history, NULL, "case", "backend");
    for (size_t i = 0; i < cases->len; i++) {
        g_autoptr(GPtrArray) devices = KLAB_GROUP_BY(history, cases->pdata[i], "cache", "device");
        klab_chooser_set_family(&c, cases->pdata[i]);
        for (size_t j = 0; j < devices->len; j++)
            choose_histories(&c, devices->pdata[j]);
    }
}
