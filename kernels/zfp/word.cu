/* The tuned variant for rates 4, 8 and 16, at which a block is one integer of 16, 32 or 64 bits (word.h).
 *
 * The stream is then an array of such slots, and a thread stores or loads its own. No two threads share a word, so
 * there is no barrier, and no warp waits for another. A member's slots are its blocks, and up to three of padding.
 *
 * A thread block takes a tile of one or two slots a thread. In a plain tile, slot i is the block of the values from 4 i
 * on, whole and aligned. Most tiles are plain, and they skip the search for each slot's member and every check. */
#include "kernels/common/prefetch.cuh"
#include "kernels/zfp/kernels.cuh"
#include "kernels/zfp/word.h"

namespace {

constexpr unsigned MAX_THREADS = 512;
constexpr size_t MAX_SLOTS = size_t{1} << 31;
constexpr size_t MANY_SLOTS = size_t{1} << 20;
constexpr unsigned STAGE_VALUES = WARP * BLOCK_VALUES;
constexpr unsigned SLOTS_AHEAD = 1 << 17;

struct Slots {
    unsigned count, per_member;
    unsigned plain;      /* So many from the start. */
    uint64_t reciprocal; /* slot / per_member is (slot + 1) x this >> 64. */
};

size_t slots_per_member(const zfp_layout &layout) {
    return layout.member_words * (64 / layout.block_bits);
}

size_t slot_count(const zfp_layout &layout) {
    return layout.members * slots_per_member(layout);
}

Slots slots_of(const zfp_layout &layout, const double *values) {
    const size_t per_member = slots_per_member(layout), count = slot_count(layout);
    const size_t whole = layout.k == per_member * BLOCK_VALUES ? count : layout.k / BLOCK_VALUES;
    const bool is_aligned = reinterpret_cast<uintptr_t>(values) % sizeof(double2) == 0;
    return {unsigned(count), unsigned(per_member), is_aligned ? unsigned(whole) : 0, UINT64_MAX / per_member};
}

/* A warp's turns lie side by side. */
template <unsigned TURNS>
__device__ unsigned slot_at(unsigned turn) {
    return (blockIdx.x * blockDim.x + threadIdx.x / WARP * WARP) * TURNS + threadIdx.x % WARP + turn * WARP;
}

template <unsigned TURNS>
__device__ unsigned tile_end() {
    return (blockIdx.x + 1) * blockDim.x * TURNS;
}

struct Seat {
    unsigned slot;
    bool has_block;
    BlockPlace place;
};

__device__ Seat seat_of(const zfp_layout &layout, const Slots &slots, unsigned slot) {
    const unsigned member = unsigned(__umul64hi(slot + 1, slots.reciprocal)), block = slot - member * slots.per_member;
    return {slot, slot < slots.count && block < unsigned(layout.member_blocks), place_of(layout, member, block)};
}

template <typename Word>
__device__ Word encoded(const double (&own)[BLOCK_VALUES], size_t first, uint64_t *verdict) {
    note_nonfinite(own, first, verdict);
    return Word(word_from_block(block_from_values(own)));
}

/* A thread loads all its blocks before it codes any. */
template <typename Word, unsigned TURNS>
__device__ void encode_plain_tile(const double *__restrict__ values, Word *stream, uint64_t *verdict) {
    const size_t first = slot_at<TURNS>(0);
    double own[TURNS][BLOCK_VALUES];
#pragma unroll
    for (unsigned turn = 0; turn < TURNS; turn++)
        load_pairs(values + (first + turn * WARP) * BLOCK_VALUES, own[turn]);
#pragma unroll
    for (unsigned turn = 0; turn < TURNS; turn++)
        stream[first + turn * WARP] = encoded<Word>(own[turn], (first + turn * WARP) * BLOCK_VALUES, verdict);
}

/* Padding is coded as a block of zeros, whose bits are zeros. */
template <typename Word, unsigned TURNS>
__global__ void __launch_bounds__(MAX_THREADS)
    zfp_encode_word(zfp_layout layout, Slots slots, const double *__restrict__ values, Word *stream,
                    uint64_t *verdict) {
    if (tile_end<TURNS>() <= slots.plain)
        return encode_plain_tile<Word, TURNS>(values, stream, verdict);
    Seat seats[TURNS];
    double own[TURNS][BLOCK_VALUES] = {};
#pragma unroll
    for (unsigned turn = 0; turn < TURNS; turn++) {
        seats[turn] = seat_of(layout, slots, slot_at<TURNS>(turn));
        if (seats[turn].has_block)
            load_block(values, seats[turn].place, own[turn]);
    }
#pragma unroll
    for (unsigned turn = 0; turn < TURNS; turn++)
        if (seats[turn].slot < slots.count)
            stream[seats[turn].slot] = encoded<Word>(own[turn], seats[turn].place.first, verdict);
}

/* A block is one sector, and a store is half of one. Bursts of half sectors are slow, so two neighbouring lanes trade
 * halves, and store first the even lane's block together, and then the odd lane's. */
__device__ void store_with_neighbour(const double (&own)[BLOCK_VALUES], double *to) {
    const bool is_odd = threadIdx.x % 2;
    const double2 front = {own[0], own[1]}, back = {own[2], own[3]}, given = is_odd ? front : back;
    const double2 taken = {__shfl_xor_sync(FULL_WARP, given.x, 1), __shfl_xor_sync(FULL_WARP, given.y, 1)};
    double2 *pairs = reinterpret_cast<double2 *>(to) - is_odd;
    pairs[0] = is_odd ? taken : front;
    pairs[2] = is_odd ? back : taken;
}

template <typename Word, unsigned TURNS>
__device__ void decode_plain_tile(const Word *__restrict__ stream, double *values) {
    const size_t first = slot_at<TURNS>(0);
    Word words[TURNS];
#pragma unroll
    for (unsigned turn = 0; turn < TURNS; turn++)
        words[turn] = stream[first + turn * WARP];
#pragma unroll
    for (unsigned turn = 0; turn < TURNS; turn++) {
        double own[BLOCK_VALUES];
        values_from_word(words[turn], 8 * sizeof(Word), own);
        store_with_neighbour(own, values + (first + turn * WARP) * BLOCK_VALUES);
    }
}

/* Stores of single values would each touch a quarter of many sectors. But a warp's values follow each other, whatever
 * their members, so it puts them in order in shared memory, and stores them from there. */
__device__ void store_through_stage(const double (&own)[BLOCK_VALUES], const Seat &seat, double *values) {
    extern __shared__ double stages[];
    const unsigned seated = __ballot_sync(FULL_WARP, seat.has_block), lane = threadIdx.x % WARP;
    if (seated == 0)
        return;
    double *stage = stages + threadIdx.x / WARP * STAGE_VALUES;
    const size_t start = __shfl_sync(FULL_WARP, seat.place.first, __ffs(seated) - 1);
    const unsigned offset = unsigned(seat.place.first - start);
    const unsigned count = __shfl_sync(FULL_WARP, offset + seat.place.count, 31 - __clz(seated));
    if (seat.has_block)
        block_scatter(own, seat.place.count, stage + offset);
    __syncwarp();
#pragma unroll
    for (unsigned i = 0; i < BLOCK_VALUES; i++)
        if (lane + i * WARP < count)
            (values + start + lane)[i * WARP] = stage[lane + i * WARP];
    __syncwarp();
}

/* The loads are small and wait behind many stores, so L2 is asked for a later tile's slots. */
template <typename Word, unsigned TURNS>
__device__ void prefetch_later_tile(const Slots &slots, const Word *stream) {
    if (TURNS > 1 && threadIdx.x == 0 && tile_end<TURNS>() + SLOTS_AHEAD <= slots.count) {
        const char *later = reinterpret_cast<const char *>(stream + blockIdx.x * blockDim.x * TURNS + SLOTS_AHEAD);
        prefetch_burst(later - reinterpret_cast<uintptr_t>(later) % 16, TURNS * blockDim.x * sizeof(Word));
    }
}

/* In a tile that is not plain the turns are kept apart, which spreads its stores of half a sector. */
template <typename Word, unsigned TURNS>
__global__ void __launch_bounds__(MAX_THREADS)
    zfp_decode_word(zfp_layout layout, Slots slots, const Word *__restrict__ stream, double *values) {
    prefetch_later_tile<Word, TURNS>(slots, stream);
    if (tile_end<TURNS>() <= slots.plain)
        return decode_plain_tile<Word, TURNS>(stream, values);
#pragma unroll 1
    for (unsigned turn = 0; turn < TURNS; turn++) {
        const Seat seat = seat_of(layout, slots, slot_at<TURNS>(turn));
        double own[BLOCK_VALUES];
        values_from_word(seat.has_block ? stream[seat.slot] : 0, 8 * sizeof(Word), own);
        if (__any_sync(FULL_WARP, seat.has_block && !moves_in_pairs(values, seat.place)))
            store_through_stage(own, seat, values);
        else if (seat.has_block)
            store_block(own, seat.place, values);
    }
}

/* Calls `act` with a value of the type that holds a block. */
template <typename Action>
klab_status with_word(const klab_call *call, Action act) {
    switch (zfp_layout_of(call->problem).block_bits) {
    case 16:
        return act(uint16_t{});
    case 32:
        return act(uint32_t{});
    case 64:
        return act(uint64_t{});
    default:
        return KLAB_FAIL(KLAB_REFUSED, "takes rates of 4, 8 and 16");
    }
}

/* Two turns keep more loads in flight. That pays once the grid is long enough for loading and coding to overlap. */
template <typename Kernel>
auto launch_of(const klab_call *call, const char *name, Kernel one_turn, Kernel two_turns, size_t shared_bytes = 0) {
    const size_t count = slot_count(zfp_layout_of(call->problem));
    const unsigned turns = count >= MANY_SLOTS ? 2 : 1;
    return make_launch(name, turns == 2 ? two_turns : one_turn, line_of(klab_divide_up(count, turns * call->block.x)),
                       call->block, shared_bytes);
}

template <typename Word>
auto encoder(const klab_call *call, Word) {
    return launch_of(call, "zfp_encode_word", zfp_encode_word<Word, 1>, zfp_encode_word<Word, 2>);
}

template <typename Word>
auto decoder(const klab_call *call, Word) {
    return launch_of(call, "zfp_decode_word", zfp_decode_word<Word, 1>, zfp_decode_word<Word, 2>,
                     call->block.x * BLOCK_VALUES * sizeof(double));
}

/* Padding takes threads here and none in `runs`, whose least cost is 0.5. So that one gets the much padded members.
 * The factors are the times of a slot here against those of a block there, on smooth data, where `runs` does best. */
template <bool ENCODES>
klab_status plan(const klab_call *call, klab_plan *plan) {
    KLAB_TRY(require_whole_warps(call->block, MAX_THREADS));
    return with_word(call, [&](auto word) {
        const zfp_layout layout = zfp_layout_of(call->problem);
        if (slot_count(layout) > MAX_SLOTS)
            return KLAB_FAIL(KLAB_REFUSED, "takes at most %zu blocks", MAX_SLOTS);
        ENCODES ? encoder(call, word).record(plan) : decoder(call, word).record(plan);
        plan->cost = (ENCODES ? 0.35 : 0.44) * double(slots_per_member(layout)) / double(layout.member_blocks);
        return klab_ok();
    });
}

klab_status compress(const klab_call *call) {
    const zfp_layout layout = zfp_layout_of(call->problem);
    const auto *values = static_cast<const double *>(call->buffers[KLAB_ZFP_COMPRESS_VALUES]);
    KLAB_TRY(clear_verdict(call));
    return with_word(call, [&](auto word) {
        return encoder(call, word)
            .start(call->stream, layout, slots_of(layout, values), values,
                   static_cast<decltype(word) *>(call->buffers[KLAB_ZFP_COMPRESS_STREAM]),
                   static_cast<uint64_t *>(call->buffers[KLAB_ZFP_COMPRESS_VERDICT]));
    });
}

klab_status decompress(const klab_call *call) {
    const zfp_layout layout = zfp_layout_of(call->problem);
    auto *values = static_cast<double *>(call->buffers[KLAB_ZFP_DECOMPRESS_VALUES]);
    return with_word(call, [&](auto word) {
        return decoder(call, word)
            .start(call->stream, layout, slots_of(layout, values),
                   static_cast<const decltype(word) *>(call->buffers[KLAB_ZFP_DECOMPRESS_STREAM]), values);
    });
}

} // namespace

const klab_variant zfp_compress_cuda_word = {
    .name = "word",
    .backend = KLAB_CUDA,
    .run = compress,
    .blocks = "128,256",
    .idea = "at rates 4, 8 and 16 a block is one integer, which is put together in a register with no loop",
    .plan = plan<true>,
};

const klab_variant zfp_decompress_cuda_word = {
    .name = "word",
    .backend = KLAB_CUDA,
    .run = decompress,
    .blocks = "128,256",
    .idea = "at rates 4, 8 and 16 a block is one integer, which is taken apart in a register with no loop",
    .plan = plan<false>,
};
