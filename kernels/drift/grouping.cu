/* From points, and a radius or a pair list, to each group's columns: order, cut, count, and write. */
#include <algorithm>
#include <numeric>

#include "kernels/drift/finders.cuh"

namespace {

constexpr size_t MAX_DEPTH = 64; /* A lane adds up this many tiles in float. */

/* Each strip costs its slots and a start, and the last ones keep a few SMs busy for one strip's length. The sum of the
 * two is least at a square root. In 3-D, a strip's slots cost more. */
size_t default_depth(size_t tiles, int dims, const klab_device *device) {
    const double depth = sqrt(tiles / ((dims == 3 ? 2.5 : 4.5) * device->processors));
    return std::clamp(size_t(lround(depth)), size_t{1}, MAX_DEPTH);
}

/* What a strip needs besides its tiles: a slot of three doubles for each row, and as much again to place the slots. */
constexpr size_t STRIP_BYTES = WARP * 64;

/* What an evaluation keeps for each point and each segment. */
constexpr size_t MOVED_BYTES = 24, SEGMENT_BYTES = 32;

/* A warp for every `stride`th group. */
template <typename Finder>
__global__ void drift_count_columns(Finder finder, const Group *groups, size_t warps, size_t stride, uint64_t *columns,
                                    uint64_t *bits) {
    if (warp_in_line() >= warps)
        return;
    uint64_t own_columns = 0, own_bits = 0;
    finder.scan(warp_in_line() * stride, groups[warp_in_line() * stride], [&](drift_column column) {
        own_columns += column.rows != 0;
        own_bits += __popc(column.rows);
    });
    own_columns = warp_sum(own_columns);
    own_bits = warp_sum(own_bits);
    if (lane_index() == 0) {
        columns[warp_in_line()] = own_columns;
        bits[warp_in_line()] = own_bits;
    }
}

template <typename Finder>
__global__ void drift_write_columns(Finder finder, const Group *groups, size_t count, const uint32_t *first_tile,
                                    drift_column *lanes) {
    if (warp_in_line() >= count)
        return;
    drift_column *next = lanes + size_t{first_tile[warp_in_line()]} * WARP;
    finder.scan(warp_in_line(), groups[warp_in_line()], [&](drift_column column) {
        const unsigned found = __ballot_sync(FULL_WARP, int(column.rows != 0));
        if (column.rows)
            next[__popc(found & ((1u << lane_index()) - 1))] = column;
        next += __popc(found);
    });
}

struct Counts {
    std::vector<uint64_t> columns, bits;
};

class Grouping {
  public:
    Grouping(const klab_call *call, size_t depth, Tiles &tiles, drift_pair_counts &pair_counts)
        : call(call), problem(static_cast<const klab_drift_problem *>(call->problem)), stream(call->stream),
          depth(depth), tiles(tiles), pair_counts(pair_counts), scratch(stream) {}

    klab_status build() {
        const size_t points = problem->points;
        tiles.memory.stream = stream;
        KLAB_TRY(tiles.memory.expect((drift_dims(problem) + 1) * points * sizeof(float)));
        KLAB_TRY(tiles.memory.take(tiles.coordinates, drift_dims(problem) * points));
        KLAB_TRY(tiles.memory.take(tiles.segment_of, points));
        KLAB_TRY(scratch.expect(points * ORDER_BYTES));
        KLAB_TRY(room_on_device(problem, &room));
        KLAB_TRY(problem->radius > 0 ? from_radius() : from_list());
        return finish_tiles(call, strips, scratch.remainder(), tiles, pair_counts);
    }

  private:
    Cloud cloud() const {
        return {drift_dims(problem), problem->points, tiles.coordinates};
    }

    klab_status make_groups(const uint2 *pair_list) {
        KLAB_TRY(order_points(call, pair_list, scratch, tiles, order));
        KLAB_TRY(cut_groups(cloud(), order, scratch.remainder(), groups));
        return scratch.take_copy(device_groups, groups.data(), groups.size());
    }

    klab_status from_radius() {
        KLAB_TRY(make_groups(nullptr));
        const RadiusFinder finder = {order.curve, problem->radius, cloud(), order.keys};
        if (const size_t stride = drift_sample_stride(problem, groups.size(), room)) {
            Counts sample;
            KLAB_TRY(count(finder, stride, sample));
            KLAB_TRY(drift_judge_sample(problem, sample.columns.data(), sample.bits.data(), sample.bits.size(), stride,
                                        room));
        }
        return collect(finder);
    }

    klab_status from_list() {
        const size_t pairs = problem->pairs;
        if (pairs == 0)
            return make_groups(nullptr);
        KLAB_TRY(drift_require_room(problem, pairs, klab_product(pairs, LISTED_PAIR_BYTES), room));
        DeviceList list = {};
        Pieces pieces = {};
        KLAB_TRY(open_list(call, list));
        KLAB_TRY(make_groups(list.pairs));
        KLAB_TRY(make_pieces(problem, list, order, device_groups, groups.size(), scratch.remainder(), pieces));
        room -= pieces.capacity * sizeof *pieces.sorted;
        return collect(ListFinder{pieces.format, pieces.sorted, pieces.count});
    }

    template <typename Finder>
    klab_status count(const Finder &finder, size_t stride, Counts &counts) const {
        const size_t warps = klab_divide_up(groups.size(), stride);
        Arena arena = scratch.remainder();
        uint64_t *columns = nullptr, *bits = nullptr;
        KLAB_TRY(arena.take(columns, warps));
        KLAB_TRY(arena.take(bits, warps));
        KLAB_TRY(start_for(warps * WARP, stream, drift_count_columns<Finder>, finder, device_groups, warps, stride,
                           columns, bits));
        counts = {std::vector<uint64_t>(warps), std::vector<uint64_t>(warps)};
        KLAB_TRY(copy_now(counts.columns.data(), columns, warps, stream));
        return copy_now(counts.bits.data(), bits, warps, stream);
    }

    /* Settles the depth, refuses what does not fit, and allocates the rest. */
    klab_status size_up(const Counts &counts, size_t *tile_count) {
        uint64_t bits = 0;
        for (size_t group = 0; group < groups.size(); group++) {
            *tile_count += klab_divide_up(counts.columns[group], WARP);
            bits += counts.bits[group];
        }
        pair_counts.pairs = bits / 2;
        if (depth == 0)
            depth = default_depth(*tile_count, drift_dims(problem), call->device);
        size_t strip_count = 0;
        for (const uint64_t columns : counts.columns)
            strip_count += klab_divide_up(columns, depth * WARP);
        const size_t bytes = *tile_count * WARP * sizeof(drift_column) + strip_count * STRIP_BYTES;
        KLAB_TRY(drift_require_room(problem, pair_counts.pairs, bytes, room));
        if (*tile_count > UINT32_MAX || strip_count * WARP > UINT32_MAX)
            return KLAB_FAIL(KLAB_NO_MEMORY, "%zu pairs make more tiles than can be numbered: use fewer",
                             pair_counts.pairs);
        const size_t kept = bytes - strip_count * STRIP_BYTES / 2;
        return tiles.memory.expect(kept + problem->points * MOVED_BYTES + problem->segments * SEGMENT_BYTES);
    }

    /* Cuts each group into strips of about equal length. */
    template <typename Visit>
    void for_each_strip(const Counts &counts, Visit visit) const {
        size_t first_tile = 0;
        for (size_t group = 0; group < groups.size(); group++) {
            const size_t count = klab_divide_up(counts.columns[group], WARP);
            const size_t parts = klab_divide_up(count, depth);
            for (size_t part = 0, begin = 0, end = 0; part < parts; part++, begin = end) {
                end = part + 1 < parts ? klab_share_start(count, parts, part + 1) : count;
                const size_t columns = klab_min(end * WARP, counts.columns[group]) - begin * WARP;
                visit(Strip{groups[group], uint32_t(first_tile + begin), uint16_t(columns)}, end - begin);
            }
            first_tile += count;
        }
    }

    /* The long strips go first, so that the short ones fill the gaps at the end. */
    void make_strips(const Counts &counts) {
        std::vector<size_t> next(depth + 1); /* By how many tiles a strip is short of the depth. */
        for_each_strip(counts, [&](const Strip &, size_t length) { next[depth - length + 1]++; });
        std::partial_sum(next.begin(), next.end(), next.begin());
        strips.resize(next.back());
        for_each_strip(counts, [&](const Strip &strip, size_t length) { strips[next[depth - length]++] = strip; });
    }

    template <typename Finder>
    klab_status collect(const Finder &finder) {
        Counts counts;
        size_t tile_count = 0;
        KLAB_TRY(count(finder, 1, counts));
        KLAB_TRY(size_up(counts, &tile_count));
        std::vector<uint32_t> first_tile(groups.size() + 1);
        for (uint32_t group = 0; group < groups.size(); group++)
            first_tile[group + 1] = first_tile[group] + uint32_t(klab_divide_up(counts.columns[group], WARP));

        uint32_t *starts = nullptr;
        KLAB_TRY(scratch.take_copy(starts, first_tile.data(), groups.size()));
        KLAB_TRY(tiles.memory.take_zeros(tiles.lanes, (tile_count + TILES_AHEAD) * WARP));
        KLAB_TRY(start_for(groups.size() * WARP, stream, drift_write_columns<Finder>, finder, device_groups,
                           groups.size(), starts, tiles.lanes));
        make_strips(counts);
        return klab_stream_wait(KLAB_CUDA, stream);
    }

    const klab_call *call;
    const klab_drift_problem *problem;
    klab_stream stream;
    size_t depth, room = 0;
    Tiles &tiles;
    drift_pair_counts &pair_counts;
    Arena scratch;
    Order order = {};
    std::vector<Group> groups;
    Group *device_groups = nullptr;
    std::vector<Strip> strips;
};

} // namespace

klab_status build_tiles(const klab_call *call, size_t depth, Tiles &tiles, drift_pair_counts &pair_counts) {
    return Grouping(call, depth, tiles, pair_counts).build();
}
