/* Where the groups begin.
 *
 * The curve jumps from one cluster to the next. A group that spans such a gap walks the partners of both sides with
 * some of its rows idle, and is too wide for the fast arithmetic. So groups end at the gaps that no pair spans, and
 * where a list's clusters do.
 *
 *     points    oooooooooooo      oooooooo    o   o  o     ooooooo
 *     groups    [---][---][]      [---][-]    [------]     [---][]       (of 5, for the picture) */
#include "kernels/drift/tiles.cuh"

namespace {

__global__ void drift_mark_gaps(Cloud cloud, Order order, uint32_t *follows_gap) {
    const size_t place = thread_in_line();
    const bool is_gap = place > 0 && place < cloud.points &&
                        (cloud.squared_distance(place - 1, place) > order.squared_reach ||
                         (order.by_cluster && order.keys[place - 1] != order.keys[place]));
    const uint32_t bits = __ballot_sync(FULL_WARP, int{is_gap});
    if (lane_index() == 0 && place < cloud.points)
        follows_gap[place / WARP] = bits;
}

/* The first place from `place` on that follows a gap, or else `points`. */
size_t next_gap(const std::vector<uint32_t> &follows_gap, size_t place, size_t points) {
    for (; place < points; place += WARP - place % WARP)
        if (const uint32_t bits = follows_gap[place / WARP] >> place % WARP)
            return place + __builtin_ctz(bits);
    return points;
}

/* A run is the points between two gaps. Short runs share groups, or stray points would take a warp each. */
std::vector<Group> cut_at(const std::vector<uint32_t> &follows_gap, size_t points) {
    std::vector<Group> groups;
    groups.reserve(points / WARP * 2);
    bool last_was_long = true;
    for (size_t begin = 0, end = 0; begin < points; begin = end) {
        end = next_gap(follows_gap, begin + 1, points);
        const bool is_long = end - begin >= WARP;
        for (size_t place = begin; place < end; place = groups.back().first + groups.back().rows) {
            if ((place == begin && (is_long || last_was_long)) || groups.back().rows == WARP)
                groups.push_back({uint32_t(place), 0});
            groups.back().rows = uint32_t(klab_min(end - groups.back().first, WARP));
        }
        last_was_long = is_long;
    }
    return groups;
}

} // namespace

klab_status cut_groups(const Cloud &cloud, const Order &order, Arena scratch, std::vector<Group> &groups) {
    std::vector<uint32_t> follows_gap(klab_divide_up(cloud.points, WARP));
    uint32_t *marks = nullptr;
    KLAB_TRY(scratch.take(marks, follows_gap.size()));
    KLAB_TRY(start_for(cloud.points, scratch.stream, drift_mark_gaps, cloud, order, marks));
    KLAB_TRY(copy_now(follows_gap.data(), marks, follows_gap.size(), scratch.stream));
    groups = cut_at(follows_gap, cloud.points);
    return klab_ok();
}
