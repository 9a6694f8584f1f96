/* Whether two modules can be loaded into one process, and each still run only its own code. */
#ifndef KLAB_HARNESS_SHARING_H
#define KLAB_HARNESS_SHARING_H

/* NULL if they can. Otherwise the reason, which completes "the sides get a worker each, since ...". */
const char *klab_why_not_shared(const char *path, const char *other_path);

#endif
