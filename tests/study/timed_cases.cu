/* The kernels of timers.py, as cases. */
#include <klab/case.hpp>

#include "timed_kernels.cuh"

namespace {

/* Marks a buffer's lines as persisting, for as long as it lives. */
struct window {
    cudaStream_t stream;
    size_t room_before = 0;

    window(cudaStream_t given, const void *start, size_t bytes) : stream(given) {
        klab::check(cudaDeviceGetLimit(&room_before, cudaLimitPersistingL2CacheSize));
        klab::check(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, bytes));
        klab::check(set(start, bytes));
    }
    window(const window &) = delete;
    ~window() {
        set(nullptr, 0);
        cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, room_before);
    }

    cudaError_t set(const void *start, size_t bytes) const {
        cudaStreamAttrValue value = {};
        value.accessPolicyWindow = {const_cast<void *>(start), bytes, 1, cudaAccessPropertyPersisting,
                                    cudaAccessPropertyStreaming};
        return cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &value);
    }
};

} // namespace

KLAB_CASE(chain, "n=2^6,2^9,2^12,2^16,2^19") {
    const size_t n = c.axis("n");
    const auto x = c.in<unsigned>("x", LANES);
    const auto y = c.out<unsigned>("y", LANES);
    const auto loop = [=] {
        for (size_t i = 0; i < LANES; i++)
            y[i] = chain_of(x[i], n);
    };
    c.reference(loop);
    c.cpu_variant("plain", loop);
    c.variant("plain", [=](klab::call l) { start_chain(n, x, y, l.stream); });
}

/* From 2^22 on, CUPTI traces it serially. */
KLAB_CASE(blocks, "n=2^10,2^20,2^21,2^22,2^24,2^26") {
    const size_t n = c.axis("n");
    const auto x = c.in<unsigned>("x", n);
    const auto y = c.out<unsigned>("y", n);
    const auto loop = [=] {
        for (size_t i = 0; i < n; i++)
            y[i] = x[i] + 1;
    };
    c.reference(loop);
    c.cpu_variant("plain", loop);
    c.variant("plain", [=](klab::call l) { start_blocks(n, x, y, l.stream); });
}

KLAB_CASE(sum, "n=2^22,2^24,2^28") {
    const size_t n = c.axis("n");
    c.require(n % (WARP_VALUES * THREADS / LANES) == 0, "n must fill whole blocks");
    const auto x = c.in<unsigned>("x", n);
    const auto y = c.out<unsigned>("y", n / WARP_VALUES);
    const auto loop = [=] {
        for (size_t warp = 0; warp < y.size(); warp++) {
            unsigned total = 0;
            for (size_t i = 0; i < WARP_VALUES; i++)
                total += x[warp * WARP_VALUES + i];
            y[warp] = total;
        }
    };
    c.reference(loop);
    c.cpu_variant("plain", loop);
    c.variant("plain", [=](klab::call l) { start_sum(n, x, y, l.stream); });
    c.variant(
         "persisting", [=](klab::call l) { return window(l.stream, x, x.bytes()); },
         [=](klab::call l, window &) { start_sum(n, x, y, l.stream); })
        .only_if(n == 1 << 22, "it is for a buffer that fits the room for persisting lines");
}
