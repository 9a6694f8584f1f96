#include <klab/status.h>

#include <stdarg.h>
#include <stdio.h>

klab_status klab_status_format(const char *format, ...) {
    klab_status status = {.code = KLAB_INVALID};
    va_list values;
    va_start(values, format);
    vsnprintf(status.message, sizeof status.message, format, values);
    va_end(values);
    return status;
}
