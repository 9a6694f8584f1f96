/* study.py includes this at the top of every source file, with another PADDING for each build. It is unrelated code,
 * whose only effect is to move the code after it. */
#ifndef KLAB_TESTS_STUDY_PADDING_H
#define KLAB_TESTS_STUDY_PADDING_H

#define STUDY_QUOTED(number) #number
#define STUDY_TEXT(number) STUDY_QUOTED(number)

__attribute__((used)) static void study_pad_host(void) {
    __asm__(".rept " STUDY_TEXT(PADDING) "\nnop\n.endr");
}

#ifdef __CUDACC__
__attribute__((used)) static __global__ void study_pad_device(float *values) {
#pragma unroll
    for (int i = 0; i < PADDING; i++)
        values[0] = values[0] * values[0] + 1;
}
#endif

#endif
