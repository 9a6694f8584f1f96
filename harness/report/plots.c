#include "harness/report/plots.h"

klab_status klab_draw_plots(const char *run, const char *out, const char *program, klab_text *message) {
    (void)run, (void)out, (void)program, (void)message;
    return KLAB_FAIL(KLAB_REFUSED, "plots are not built yet");
}
