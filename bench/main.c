/* The klab executable, made just as a user's own would be. bench/meson.build lists the cases. */
#include <klab/klab.h>

#include "bench/cases.h"

#define DECLARE(name) extern const klab_case name##_case;
#define ADDRESS(name) &name##_case,

FOR_EACH_CASE(DECLARE)

int main(int argc, char **argv) {
    const klab_case *const cases[] = {FOR_EACH_CASE(ADDRESS) NULL};
    return klab_main(argc, argv, cases);
}
