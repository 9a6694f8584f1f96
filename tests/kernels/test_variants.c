/* Every variant against its reference, at awkward sizes, every block shape and every kernel that a knob can pick. */
#include <stdio.h>
#include <string.h>

#include "tests/support/families.h"

/* `selection` is split at spaces. Each variant must pass at least one point: it may not get by on declining them. */
static void check(const char *selection) {
    KLAB_LOCAL_WORDS(words);
    const char *arguments[40] = {in_build("klab"),   "check",     "-q",
                                 "--max-time=0.001", "--backend", klab_backend_name(test_backend())};
    klab_words_split(words, selection, ' ');
    for (size_t i = 0; i < words->len; i++)
        arguments[6 + i] = klab_word(words, i);
    const finished run = check_exit_at(__FILE__, __LINE__, finish_program(start_program(arguments, NULL)), 0);
    assert_contains(run.out, " ok");
    for (const char *idle = run.out; (idle = strstr(idle, ": 0 ok")); idle++) {
        const char *line = memrchr(run.out, '\n', (size_t)(idle - run.out));
        char variant[64] = "";
        sscanf(line ? line : run.out, "%*s %*s %63s", variant);
        require(is_too_new(variant), "a variant passed no point:\n%s", run.out);
    }
}

static void wave(void **state) {
    (void)state;
    check("wave -anx=2,3,65,128,301 -any=2,3,67,130 -asteps=1,2,7,37");
    check("wave -anx=16 -any=9 -asteps=1000,45000 --benchmark_filter=-cuda/baseline|columns");
    check("wave -anx=8191 -any=3 -asteps=1,20 --benchmark_filter=-cluster|resident");
    /* More block rows than a grid has. */
    check("wave -anx=2 -any=300001 -asteps=1,20 --benchmark_filter=-cluster|resident");
}

static void lorenz96(void **state) {
    (void)state;
    check("lorenz96_tendency -ak=4,5,6,37,64,4099 -amembers=1,3,70");
    check("lorenz96_step -ak=4,5,37,40,512,513,4097,9001 -amembers=1,5,70 -asteps=1,7,47 -ascheme=rk4,euler,smoothed");
    check("lorenz96 -ak=5 -amembers=70001 -asteps=2 -ascheme=rk4");
    check("lorenz96_step -ak=36 -amembers=11 -asteps=1000 -ascheme=rk4");
}

static void bitround(void **state) {
    (void)state;
    check("bitround -an=1,2,3,513,40001 -abits=0,1,23,51,52 -amode=truncate,nearest -adata=noisy");
}

static void zfp(void **state) {
    (void)state;
    if (run_program(in_build("klab"), "list", "zfp").status != 0) /* Built without libzfp. */
        skip();
    check("zfp -an=7,1001,36000 -amembers=1,7 -arate=3,8.25,16,64.25 -adata=smooth,noisy");
    check("zfp -an=2^16 -amembers=1,2^14 -arate=4,5,1000 -adata=repetitive");
    if (test_backend() != KLAB_CUDA)
        return;
    check("zfp -an=9100130 -amembers=70001 -arate=7.25,8 --block=32"); /* More long members than a grid has rows. */
    check("zfp -an=2^22+5 -amembers=1,3 -arate=4,8,16 -adata=noisy");  /* Two blocks a thread. */
}

static void elastic(void **state) {
    (void)state;
    check("elastic_stress -anx=2,3,65,128,301 -any=2,3,67,130 -acorner_mask=original,any");
    check("elastic_displacement -anx=2,3,65,128,301 -any=2,3,67,130");
    check("elastic_step -anx=2,3,65,128,301 -any=2,3,67 -asteps=1,2,7,37 -acorner_mask=original,any");
    check("elastic -anx=8191 -any=3 -asteps=5");
    check("elastic -anx=2 -any=70001 -asteps=5");
    if (test_backend() == KLAB_CPU)
        check("elastic_step --variant=wavefront -anx=2,131 -any=5,150 -asteps=1,23 --knob=depth=1,2,3,7,64 "
              "--knob=width=8,50,512");
}

static void drift(void **state) {
    (void)state;
    check("drift -apairs=1,1001,200003 -asegments=1,2,37,5000 -adims=2,3 -adata=sites,scattered,random");
    if (test_backend() == KLAB_CUDA)
        check("drift --variant=tiles -apairs=200003 -asegments=3 -adims=2,3 -adata=sites,random "
              "--knob=depth=1,3,64 --knob=bits=32,64");
}

/* Outputs too large for the cache take other stores. */
static void streamed_outputs(void **state) {
    (void)state;
    const size_t values = test_device()->cache_bytes / 16 + 1;
    check(test_format("bitround -an=%zu -amode=nearest", values));
    check(test_format("lorenz96_tendency -ak=37 -amembers=%zu", values / 37));
    check(test_format("lorenz96_tendency -ak=%zu -amembers=3", values / 3));
    check(test_format("wave -anx=1031 -any=%zu -asteps=1,4 --benchmark_filter=-cluster|resident", values / 1031));
    check(test_format("elastic -anx=1031 -any=%zu -asteps=2", values / 1031 / 4));
    if (test_backend() == KLAB_CPU) { /* Rows that are just wide enough to be streamed, or just fail to be. */
        check(test_format("elastic_stress -anx=32,33,41 -any=%zu -acorner_mask=original,any", values / 32 / 4));
        check(test_format("wave --variant=rows -anx=63,64,65 -any=%zu -asteps=1,3", values / 63));
    }
}

static void knobs(void **state) {
    (void)state;
    if (test_backend() == KLAB_CPU) {
        check("wave --variant=wavefront -anx=2,131 -any=5,300 -asteps=1,23 --knob=depth=1,2,3,7,126 "
              "--knob=width=8,50,512");
        check("elastic_stress --variant=rows -anx=4..13 -any=2,9 -acorner_mask=original,any"); /* Each last vector. */
        check("wave --variant=wavefront -anx=2..21 -any=2,9,40 -asteps=8"); /* Each way that a row can fold. */
        check("lorenz96_step --variant=lanes -ak=5,37,1001 -amembers=1,6 -asteps=1,23 -ascheme=rk4,euler,smoothed "
              "--knob=depth=1,3,40 --knob=length=4,33,1024");
        return;
    }
    check("wave --variant=columns -anx=131 -any=2,67 -asteps=3 --knob=rows=1..4");
    check("wave --variant=strips -anx=2,201 -any=3,99 -asteps=48 --knob=depth=1..16 --knob=rows=0,1,7 --block=64");
    check("wave --variant=relay -anx=2,517 -any=3,99 -asteps=48 --knob=depth=1..24 --knob=rows=0,1,7");
    check("wave --variant=relay -anx=300 -any=40 -asteps=1..24 --knob=depth=24");
    check("wave --variant=tiles -anx=60,201 -any=9,199 -asteps=31 --knob=depth=1,2,7,30 --knob=rows=4,8 "
          "--knob=columns=2,3");
    /* With a last tile of one cell, and a halo as wide as the grid allows. */
    check("wave --variant=resident -anx=9,49,225 -any=9,97 -asteps=1,8,25 --knob=depth=2,8,14 --knob=rows=8,12 "
          "--knob=columns=2..4");
    if (!is_too_new("cluster"))
        check("wave --variant=cluster -anx=2,64,127 -any=2,8,31,63 -asteps=1,2,31 --knob=rows=1..4");
    check("lorenz96_step --variant=warps -ak=4..33,61,256 -amembers=35 -asteps=3 -ascheme=rk4,euler,smoothed "
          "--knob=values=2..20 --block=64");
    check("lorenz96_step --variant=tiles -ak=250,4099 -amembers=3 -asteps=9 -ascheme=rk4,euler,smoothed "
          "--knob=values=4..16:2 --knob=depth=1,4 --block=32,256");
    check("elastic_stress --variant=columns -anx=2,131 -any=2,67 -acorner_mask=original,any --knob=rows=1..4");
    check("elastic_displacement --variant=columns -anx=2,131 -any=2,67 --knob=rows=1..4");
    check("elastic_step --variant=strips -anx=2,201 -any=3,99 -asteps=90 -acorner_mask=original,any "
          "--knob=depth=1..10 --knob=columns=2,3 --knob=rows=0,1,7");
    if (!is_too_new("packed"))
        check("elastic_step --variant=packed -anx=2,104,313 -any=3,99 -asteps=5,50 --knob=rows=12,1000 "
              "--knob=blocks=1,2 --knob=period=0,4");
    /* More bands than a grid has rows. */
    check("elastic_step --variant=strips -anx=3 -any=70001 -asteps=3 --knob=rows=1");
}

static void ceilings(void **state) {
    (void)state;
    check("^ceiling_(copy|read|write|l2|fp..|launch|transfer)$ -an=1,33,40001 -arounds=3,200 "
          "--benchmark_filter=-launch.*40001");
}

int main(int argc, char **argv) {
    choose_backend(argc, argv);
    const struct CMUnitTest tests[] = {
        scratch_test(wave),  scratch_test(lorenz96), scratch_test(bitround), scratch_test(streamed_outputs),
        scratch_test(knobs), scratch_test(ceilings), scratch_test(elastic),  scratch_test(drift),
        scratch_test(zfp)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
