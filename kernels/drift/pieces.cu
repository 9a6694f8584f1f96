/* From a pair list to sorted pieces of columns.
 *
 * Sorting both ends of every pair would be most of the set-up. But pairs that are near each other in a list mostly are
 * so in space, and share columns. So each block first merges a stretch of the list in a hash table in shared memory,
 * and only what is left is sorted. A list in random order leaves a piece for each end. */
#include "kernels/drift/pieces.cuh"

namespace {

constexpr unsigned THREADS = 512, SLOTS = 11 * THREADS;

/* A round fills up to two slots a thread, and the table is emptied before it is so full that probing gets slow. */
constexpr unsigned MOST_FILLED = 7 * THREADS;
static_assert(MOST_FILLED + 2 * THREADS < SLOTS, "a probe must find an empty slot");

constexpr size_t MAX_ROUNDS = 128, ENOUGH_BLOCKS = 512;

/* Freeing a large array takes time by its size. So the first try has room for a quarter of the ends, or this many. */
constexpr size_t FEW_PIECES = 1 << 18;

struct alignas(8) Seat {
    uint32_t place, group;
};

/* A warp for each group. */
__global__ void drift_seat_points(const Group *groups, size_t count, const uint32_t *original, Seat *seats) {
    if (warp_in_line() >= count)
        return;
    const Group group = groups[warp_in_line()];
    if (group.has_own_row())
        seats[original[group.own_point()]] = {group.own_point(), uint32_t(warp_in_line())};
}

/* Pieces that do not fit are only counted. */
struct Heap {
    uint64_t *pieces;
    size_t capacity;
    unsigned long long *count;
};

struct Table {
    unsigned long long slots[SLOTS]; /* 0 is no piece. */
    unsigned long long first_out;
    unsigned written;

    /* True if it took a new slot. A pair that is listed again finds its bit set, and goes on to another. */
    __device__ bool add(PieceFormat format, uint64_t piece) {
        const uint32_t bit = format.slice_bits(piece);
        const uint64_t slice = piece >> format.slice_rows();
        unsigned slot = __umulhi(uint32_t(slice * 0x9e3779b97f4a7c15 >> 32), SLOTS);
        for (;; slot = slot + 1 < SLOTS ? slot + 1 : 0) {
            unsigned long long held = *static_cast<volatile unsigned long long *>(slots + slot);
            if (held == 0 && (held = atomicCAS(slots + slot, 0, piece)) == 0)
                return true;
            if (format.share_slice(held, piece) && !(atomicOr(reinterpret_cast<unsigned *>(slots + slot), bit) & bit))
                return false;
        }
    }

    /* For the whole block, after a barrier. */
    __device__ void empty_into(Heap heap, unsigned filled) {
        if (threadIdx.x == 0) {
            first_out = atomicAdd(heap.count, filled);
            written = 0;
        }
        __syncthreads();
        for (unsigned slot = threadIdx.x; slot < SLOTS; slot += THREADS) {
            if (slots[slot] && first_out + filled <= heap.capacity)
                heap.pieces[first_out + atomicAdd(&written, 1)] = slots[slot];
            slots[slot] = 0;
        }
        __syncthreads();
    }
};

__global__ void __launch_bounds__(THREADS) drift_merge_pairs(PieceFormat format, const uint2 *pair_list, size_t pairs,
                                                             size_t rounds, const Seat *__restrict__ seats, Heap heap) {
    __shared__ Table table;
    for (unsigned slot = threadIdx.x; slot < SLOTS; slot += THREADS)
        table.slots[slot] = 0;
    __syncthreads();

    const size_t begin = blockIdx.x * rounds * THREADS, end = klab_min(begin + rounds * THREADS, pairs);
    const auto pair_in = [&](size_t first) { return __ldcs(pair_list + klab_min(first + threadIdx.x, end - 1)); };
    uint2 pair = pair_in(begin);
    unsigned filled = 0;
    for (size_t first = begin; first < end; first += THREADS) {
        const Seat a = seats[pair.x], b = seats[pair.y];
        pair = pair_in(first + THREADS);
        const bool is_pair = first + threadIdx.x < end;
        const bool a_is_new = is_pair && table.add(format, format.piece_of(a.group, b.place, a.place));
        const bool b_is_new = is_pair && table.add(format, format.piece_of(b.group, a.place, b.place));
        filled += __syncthreads_count(int{a_is_new}) + __syncthreads_count(int{b_is_new});
        if (filled > MOST_FILLED || first + THREADS >= end) {
            table.empty_into(heap, filled);
            filled = 0;
        }
    }
}

/* The count is the same every time. */
klab_status merge_pairs(size_t pairs, const uint2 *pair_list, const Seat *seats, size_t capacity, Arena scratch,
                        Pieces &pieces) {
    unsigned long long *count = nullptr;
    KLAB_TRY(scratch.take_zeros(count, 1));
    KLAB_TRY(pieces.memory.reserve(capacity));
    pieces.capacity = capacity;
    const size_t rounds = klab_min(klab_divide_up(pairs, ENOUGH_BLOCKS * THREADS), MAX_ROUNDS);
    KLAB_TRY(make_launch("", drift_merge_pairs, line_of(klab_divide_up(pairs, rounds * THREADS)), line_of(THREADS))
                 .start(scratch.stream, pieces.format, pair_list, pairs, rounds, seats,
                        Heap{pieces.memory, capacity, count}));
    return copy_now(&pieces.count, count, 1, scratch.stream);
}

} // namespace

klab_status open_list(const klab_call *call, DeviceList &list) {
    const size_t pairs = static_cast<const klab_drift_problem *>(call->problem)->pairs;
    const void *given = call->buffers[KLAB_DRIFT_PAIR_LIST];
    cudaPointerAttributes where = {};
    KLAB_TRY_CUDA(cudaPointerGetAttributes(&where, given), "finding the pair list");
    const bool is_usable = where.type == cudaMemoryTypeDevice && where.device == call->device->index &&
                           reinterpret_cast<uintptr_t>(given) % sizeof(uint2) == 0;
    if (!is_usable)
        KLAB_TRY(list.copy.copy_of(given, pairs, call->stream));
    list.pairs = is_usable ? static_cast<const uint2 *>(given) : list.copy;
    return klab_ok();
}

klab_status make_pieces(const klab_drift_problem *problem, DeviceList &list, const Order &order, const Group *groups,
                        size_t group_count, Arena scratch, Pieces &pieces) {
    PieceFormat &format = pieces.format = {bits_to_hold(problem->points - 1), 5};
    const int column_bits = bits_to_hold(group_count) + format.point_bits;
    while (column_bits + format.row_bits() > 64)
        if (--format.slice_shift < 0)
            return KLAB_FAIL(KLAB_NO_MEMORY, "%zu points make more groups than can be numbered: use fewer",
                             problem->points);

    Seat *seats = nullptr;
    KLAB_TRY(scratch.take(seats, problem->points));
    KLAB_TRY(
        start_for(group_count * WARP, scratch.stream, drift_seat_points, groups, group_count, order.original, seats));
    const size_t guess = klab_min(2 * problem->pairs, klab_max(problem->pairs / 2, FEW_PIECES));
    KLAB_TRY(merge_pairs(problem->pairs, list.pairs, seats, guess, scratch.remainder(), pieces));
    if (pieces.count > guess)
        KLAB_TRY(merge_pairs(problem->pairs, list.pairs, seats, pieces.count, scratch.remainder(), pieces));
    list.copy.release();

    /* Where the pieces fill at most half of their array, the sort takes the other half. */
    uint64_t *spare = pieces.memory + pieces.count;
    if (2 * pieces.count > pieces.capacity) {
        KLAB_TRY(pieces.spare.reserve(pieces.count));
        spare = pieces.spare;
    }
    KLAB_TRY(sort_keys(pieces.memory, spare, pieces.count, format.row_bits(), format.row_bits() + column_bits,
                       scratch.remainder(), &pieces.sorted));
    if (pieces.spare)
        (pieces.sorted == spare ? pieces.memory : pieces.spare).release();
    return klab_ok();
}
