/* Accesses to global memory for code that is short of registers. Written plainly, the compiler would branch around
 * each, and work out its address anew inside the branch. */
#ifndef KLAB_KERNELS_ACCESS_CUH
#define KLAB_KERNELS_ACCESS_CUH

#include "base/device/launch.cuh"

template <typename Value>
__device__ Value *element(Value *array, unsigned index, unsigned stride_bytes = sizeof(Value)) {
    Value *address;
    asm("mad.wide.u32 %0, %1, %2, %3;" : "=l"(address) : "r"(index), "r"(stride_bytes), "l"(array));
    return address;
}

__device__ inline void store_if(unsigned condition, double *to, double value) {
    asm volatile("{.reg .pred p; setp.ne.u32 p, %2, 0; @p st.global.f64 [%0], %1;}" ::"l"(to), "d"(value),
                 "r"(condition));
}

/* The pairs bypass L1, so that another SM's stores are seen after a barrier of the grid. */
__device__ inline void store_if(unsigned condition, double2 *to, double x, double y) {
    asm volatile("{.reg .pred p; setp.ne.u32 p, %3, 0; @p st.global.cg.v2.f64 [%0], {%1, %2};}" ::"l"(to), "d"(x),
                 "d"(y), "r"(condition)
                 : "memory");
}

__device__ inline void load_if(unsigned condition, const double2 *from, double &x, double &y) {
    asm volatile("{.reg .pred p; setp.ne.u32 p, %3, 0; @p ld.global.cg.v2.f64 {%0, %1}, [%2];}"
                 : "+d"(x), "+d"(y)
                 : "l"(from), "r"(condition)
                 : "memory");
}

#endif
