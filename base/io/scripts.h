/* The scripts of plots/, which the build embeds so that the executable needs no checkout. */
#ifndef KLAB_IO_SCRIPTS_H
#define KLAB_IO_SCRIPTS_H

typedef struct klab_script {
    const char *name;
    const unsigned char *text;
} klab_script;

/* Ends with {0}. */
extern const klab_script KLAB_SCRIPTS[];

#endif
