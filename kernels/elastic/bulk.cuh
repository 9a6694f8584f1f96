/* Bulk copies between global and shared memory, which one lane starts and the copy engine makes, from sm_90 on.
 * Addresses and lengths are multiples of 16 bytes. Shared memory is given by its 32-bit address. A whole warp calls
 * each function with the same arguments. Conditions are predicates, as a branch would end the compiler's scheduling
 * block. */
#ifndef KLAB_ELASTIC_BULK_CUH
#define KLAB_ELASTIC_BULK_CUH

#include "base/device/launch.cuh"

/* Before CUDA 12.8, a load's target can only be named as the cluster's memory. From sm_120 on that is a call into the
 * driver, which then reserves a stack for every thread that the GPU can hold. */
#define BULK_LOADS_NAME_THE_BLOCK (CUDART_VERSION >= 12080)
#if BULK_LOADS_NAME_THE_BLOCK
#define BULK_LOAD "cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes"
#else
#define BULK_LOAD "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
#endif

__device__ inline unsigned shared_address(const void *pointer) {
    return unsigned(__cvta_generic_to_shared(pointer));
}

/* For one thread: a barrier in shared memory, whose phase ends when the bytes of that many loads have arrived. */
__device__ inline void start_arrivals(unsigned barrier, unsigned loads) {
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" : : "r"(barrier), "r"(loads) : "memory");
}

__device__ inline void await_arrivals(unsigned barrier, unsigned phase) {
    asm volatile("{ .reg .pred done;\n"
                 "again: mbarrier.try_wait.parity.shared.b64 done, [%0], %1;\n"
                 "@!done bra again; }"
                 :
                 : "r"(barrier), "r"(phase % 2)
                 : "memory");
}

/* A load that is not wanted counts at the barrier too. */
__device__ inline void bulk_load(bool wanted, unsigned to, const void *from, unsigned bytes, unsigned barrier) {
    asm volatile("{ .reg .pred one, load;\n"
                 "elect.sync _|one, 0xffffffff;\n"
                 "setp.ne.and.u32 load, %2, 0, one;\n"
                 "@one mbarrier.arrive.expect_tx.shared.b64 _, [%3], %2;\n"
                 "@load " BULK_LOAD " [%0], [%1], %2, [%3]; }"
                 :
                 : "r"(to), "l"(from), "r"(wanted ? bytes : 0), "r"(barrier)
                 : "memory");
}

/* First waits until the warp's earlier stores have read their shared memory. */
__device__ inline void bulk_store(bool wanted, void *to, unsigned from, unsigned bytes) {
    asm volatile("{ .reg .pred one, store;\n"
                 "elect.sync _|one, 0xffffffff;\n"
                 "setp.ne.and.u32 store, %3, 0, one;\n"
                 "cp.async.bulk.wait_group.read 0;\n"
                 "@store cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;\n"
                 "cp.async.bulk.commit_group; }"
                 :
                 : "l"(to), "r"(from), "r"(bytes), "r"(unsigned(wanted))
                 : "memory");
}

/* Until all of the warp's stores but the last `Pending` are in global memory. */
template <int Pending>
__device__ void await_bulk_stores() {
    asm volatile("cp.async.bulk.wait_group %0;" : : "n"(Pending) : "memory");
}

/* These order a thread's ordinary accesses, and those that it has seen, before later bulk copies. */
__device__ inline void fence_shared_for_bulk() {
    asm volatile("fence.proxy.async.shared::cta;" : : : "memory");
}

__device__ inline void fence_global_for_bulk() {
    asm volatile("fence.proxy.async.global;" : : : "memory");
}

#endif
