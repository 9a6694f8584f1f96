/* The command line of klab-elastic. */
#ifndef KLAB_APPS_ELASTIC_OPTIONS_H
#define KLAB_APPS_ELASTIC_OPTIONS_H

#include <klab/device.h>

#include "base/io/text.h"

typedef struct elastic_options {
    const char *config, *folder;
    klab_backend backend;
    bool plots, is_quiet, wants_help, wants_version;
} elastic_options;

klab_status elastic_options_parse(elastic_options *options, int count, char *const *arguments);
void elastic_options_help(klab_text *help);

#endif
