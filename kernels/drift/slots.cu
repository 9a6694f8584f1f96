/* From a group's columns to tiles: turn them, count each segment's links, and give each row of each strip its slot. */
#include "kernels/drift/curve.h"
#include "kernels/drift/tiles.cuh"

namespace {

/* Finding a row's next bit and fetching that column takes as long as this many columns in turn. */
constexpr unsigned COLUMNS_PER_BIT = 3;

/* What sorting takes for each row. */
constexpr size_t SORT_BYTES = 34;

/* A warp for each strip. */
__global__ void drift_turn_tiles(Strip *strips, size_t strip_count, const uint32_t *segment_of, drift_column *lanes,
                                 uint64_t *links) {
    if (warp_in_line() >= strip_count)
        return;
    const Strip strip = strips[warp_in_line()];
    const uint32_t own_segment = segment_of[strip.group.own_point()];
    unsigned long long own_links = 0;
    unsigned bit_steps = 0;
    drift_column *own = lanes + size_t{strip.first_tile} * WARP + lane_index();
    for (uint32_t done = 0; done < strip.columns; done += WARP, own += WARP) {
        const drift_column column = *own;
        const uint32_t column_segment = segment_of[column.point];
        uint32_t row = 0;
        for (unsigned i = 0; i < WARP; i++) {
            const uint32_t paired = __shfl_sync(FULL_WARP, column.rows, i) >> strip.group.own_row() & 1;
            own_links += paired & uint32_t{__shfl_sync(FULL_WARP, column_segment, i) != own_segment};
            row |= paired << i;
        }
        own->rows = row;
        bit_steps += warp_max(__popc(row));
    }
    if (lane_index() == 0)
        strips[warp_in_line()].is_sparse = bit_steps * COLUMNS_PER_BIT < strip.columns;
    if (own_links && strip.group.has_own_row())
        atomicAdd(reinterpret_cast<unsigned long long *>(links + own_segment), own_links);
}

/* The rows of a segment without links sort after all others, where nothing reads them: their sums cancel in theory, and
 * this makes it exact. So do the lanes that have no row. */
__global__ void drift_slot_keys(const Strip *strips, size_t rows, const uint32_t *segment_of, const uint64_t *links,
                                size_t segments, uint64_t *keys, uint32_t *indices) {
    const size_t row = thread_in_line();
    if (row >= rows)
        return;
    const Group group = strips[row / WARP].group;
    const uint32_t segment = segment_of[group.own_point()];
    keys[row] = group.has_own_row() && links[segment] ? segment : segments;
    indices[row] = uint32_t(row);
}

__global__ void drift_place_slots(const uint64_t *sorted_keys, const uint32_t *row_in_slot, size_t rows,
                                  size_t segments, uint32_t *slot_of, uint32_t *first_slot) {
    const size_t i = thread_in_line();
    if (i < rows)
        slot_of[row_in_slot[i]] = uint32_t(i);
    if (i <= segments)
        first_slot[i] = uint32_t(keys_below(sorted_keys, rows, i));
}

klab_status assign_slots(size_t segments, const uint64_t *links, Arena scratch, Tiles &tiles) {
    const klab_stream stream = scratch.stream;
    const size_t rows = tiles.strip_count * WARP;
    uint64_t *keys = nullptr, *sorted_keys = nullptr;
    uint32_t *row_in_slot = nullptr;
    KLAB_TRY(scratch.expect(rows * SORT_BYTES));
    KLAB_TRY(scratch.take(keys, rows));
    KLAB_TRY(scratch.take(sorted_keys, rows));
    KLAB_TRY(scratch.take(row_in_slot, rows));
    KLAB_TRY(tiles.memory.take(tiles.slot_of, rows));
    KLAB_TRY(tiles.memory.take(tiles.first_slot, segments + 1));
    KLAB_TRY(start_for(rows, stream, drift_slot_keys, tiles.strips, rows, tiles.segment_of, links, segments, keys,
                       tiles.slot_of));
    KLAB_TRY(
        sort_by_key(keys, sorted_keys, tiles.slot_of, row_in_slot, rows, bits_to_hold(segments), scratch.remainder()));
    KLAB_TRY(start_for(klab_max(rows, segments + 1), stream, drift_place_slots, sorted_keys, row_in_slot, rows,
                       segments, tiles.slot_of, tiles.first_slot));

    std::vector<uint32_t> first_slot(segments + 1);
    KLAB_TRY(copy_now(first_slot.data(), tiles.first_slot, segments + 1, stream));
    for (size_t segment = 0; segment < segments; segment++)
        tiles.largest_segment = klab_max(tiles.largest_segment, first_slot[segment + 1] - first_slot[segment]);
    return klab_ok();
}

} // namespace

klab_status finish_tiles(const klab_call *call, const std::vector<Strip> &strips, Arena scratch, Tiles &tiles,
                         drift_pair_counts &pair_counts) {
    const size_t segments = static_cast<const klab_drift_problem *>(call->problem)->segments;
    uint64_t *links = nullptr;
    tiles.strip_count = strips.size();
    KLAB_TRY(tiles.memory.take_copy(tiles.strips, strips.data(), strips.size()));
    KLAB_TRY(scratch.take_zeros(links, segments));
    KLAB_TRY(start_for(strips.size() * WARP, call->stream, drift_turn_tiles, tiles.strips, strips.size(),
                       tiles.segment_of, tiles.lanes, links));
    KLAB_TRY(copy_now(pair_counts.links, links, segments, call->stream));
    return assign_slots(segments, links, scratch.remainder(), tiles);
}
