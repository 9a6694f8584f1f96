/* The PTX instructions that the product is made of. All need sm_80. */
#ifndef GEMM_INSTRUCTIONS_CUH
#define GEMM_INSTRUCTIONS_CUH

#include <cuda_bf16.h>

__device__ inline unsigned shared_address(const void *pointer) {
    return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

/* Starts a copy of 16 bytes to shared memory. If it is not `inside`, it reads nothing and writes zeros. */
__device__ inline void start_copy(uint4 *to, const void *from, bool inside) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)), "l"(from),
                 "r"(inside ? 16 : 0)
                 : "memory");
}

/* Makes one group of this thread's copies since the last. It may be empty. */
__device__ inline void end_group() {
    asm volatile("cp.async.commit_group;" ::: "memory");
}

/* Waits until only the latest `Pending` of this thread's groups may be under way. */
template <int Pending>
__device__ inline void await_groups() {
    asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
}

/* A warp loads four matrices of 8 x 8. Lanes 8i to 8i + 7 name the rows of matrix i. Lane l gets, in part[i], that
 * matrix's row l / 4 at columns 2 (l % 4) and the next. */
__device__ inline void load_matrices(unsigned (&part)[4], const uint4 *row) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(part[0]), "=r"(part[1]), "=r"(part[2]), "=r"(part[3])
                 : "r"(shared_address(row))
                 : "memory");
}

/* A warp adds a (16 x 16) times the transpose of b (8 x 16) to a sum of 16 x 8. Lane l holds the sum's row l / 4 at
 * columns 2 (l % 4) and the next, and then the same of row l / 4 + 8. */
__device__ inline void multiply_add(float (&sum)[4], const unsigned (&a)[4], unsigned b_left, unsigned b_right) {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
        "{%0, %1, %2, %3};"
        : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b_left), "r"(b_right));
}

#endif
