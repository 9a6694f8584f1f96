# The second half of rate.gp, sweep.gp and knob.gp: a line for each variant, through its best rate at each place.
#
# The caller has loaded common.gp, and sets the x label and:
#     places, X[]     how many places the x axis has, and where they are, in any order
#     Place[]         each row's place; 0 leaves the row out, and -1 makes its variant a level line
#     title, detail   the heading
#     is_size         1 for sizes, which always get logarithmic axes
#     names_best      1 to give each variant's best place in the legend

array Best[variants * places]; array Level[variants]; array Bound[places]
cell(v, s) = (v - 1) * places + s
do for [c = 1:|Best|] { Best[c] = 0 }
do for [v = 1:variants] { Level[v] = 0 }
do for [s = 1:places] { Bound[s] = 0 }
slowest = 1e300; fastest = 0
do for [i = 1:count] {
    v = Variant[i]; s = Place[i]
    if (s < 0) { Level[v] = max(Level[v], Rate[i]) }
    if (s > 0) { Best[cell(v, s)] = max(Best[cell(v, s)], Rate[i]); Bound[s] = max(Bound[s], Limit[i]) }
}

# ---- The x axis ----

PLOT_WIDTH = 476
first_x = X[1]; last_x = X[1]
do for [s = 1:places] { first_x = min(first_x, X[s]); last_x = max(last_x, X[s]) }

# Of values that rise by a factor, half or more lie in the first quarter of their range.
is_log_x = is_size || (first_x > 0 && last_x >= 8 * first_x && \
    2 * (sum [s = 1:places] (X[s] < first_x + (last_x - first_x) / 4)) >= places)
if (is_log_x) {
    room = max(1.15, (last_x / first_x) ** 0.04)
    low = first_x / room; high = last_x * room
    eval log_axis("x")
} else {
    room = last_x > first_x ? (last_x - first_x) * 0.04 : max(1, abs(first_x) * 0.04)
    low = first_x - room; high = last_x + room
    set xrange [low:high]
    set xtics round_step((high - low) / (max(abs(low), abs(high)) < 1e5 ? 9 : 5)) format "%.10g"
}
left_x = low; right_x = high

# A few values are their own ticks. Of two labels that would touch, the earlier stays.
if (!is_size && places <= 16) {
    pixel(x) = PLOT_WIDTH * (is_log_x ? log(x / low) / log(high / low) : (x - low) / (high - low))
    label(x) = is_log_x && x >= 1e6 ? si(x) : sprintf("%.10g", x)
    array IsLabelled[places]
    set xtics ()
    do for [s = 1:places] {
        IsLabelled[s] = 0 == sum [k = 1:s - 1] (IsLabelled[k] && \
            abs(pixel(X[s]) - pixel(X[k])) < 6 + LETTER * (strlen(label(X[s])) + strlen(label(X[k]))) / 2)
        set xtics add ((IsLabelled[s] ? label(X[s]) : "") X[s])
    }
}

# ---- The lines ----

# Each becomes a block of $Curves without gaps, so that a place that a variant skipped does not cut its line.
array Legend[variants]
drawn = ""
longest_legend = longest_name
set print $Curves
do for [v = 1:variants] {
    top = 0
    do for [s = 1:places] {
        rate = Best[cell(v, s)]
        if (rate == 0) { continue }
        print X[s], rate
        slowest = min(slowest, rate); fastest = max(fastest, rate)
        if (top ? rate > Best[cell(v, top)] : 1) { top = s }
    }
    if (Level[v] > 0) {
        print left_x, Level[v]; print right_x, Level[v]
        slowest = min(slowest, Level[v]); fastest = max(fastest, Level[v])
    }
    if (!top && Level[v] == 0) { continue }
    print ""; print ""
    drawn = drawn." ".v
    Legend[v] = Name[v].(names_best && top ? sprintf(" (best at %.10g)", X[top]) : "")
    longest_legend = max(longest_legend, strlen(Legend[v]))
}
least_bound = 1e300; most_bound = 0
do for [s = 1:places] {
    if (Bound[s] == 0) { continue }
    print X[s], Bound[s]
    least_bound = min(least_bound, Bound[s]); most_bound = max(most_bound, Bound[s])
}
unset print

# ---- The y axis ----

# It starts at zero unless that would hide the slow lines. There, a limit far above the lines would flatten them.
if (is_size || fastest > 30 * slowest) {
    has_limit = most_bound > 0
    low = min(slowest, least_bound); high = max(fastest, most_bound)
    room = max(1.2, (high / low) ** 0.06)
    low = low / room; high = high * room
    eval log_axis("y")
} else {
    has_limit = least_bound < 2.5 * fastest
    high = max(fastest, has_limit * min(most_bound, 2.5 * fastest))
    set yrange [0:high * 1.06]
    eval linear_ticks("y")
}

legend = 70 + LETTER * longest_legend
width = width_for(84 + PLOT_WIDTH + legend, title, detail)
height = max(420, HEADING + 24 * (words(drawn) + 2))
eval heading
set margins at screen across(84), at screen across(width - legend), at screen down(height - 58), at screen down(HEADING)
set key at screen across(width - legend + 6), down(HEADING)
set ylabel "Rate (".item."s/s)"

# A level line has no marks, and a long one has about 32.
do for [v = 1:variants] {
    set style line v pointinterval (places > 48 && !is_size ? places / 32 : 0)
    if (Level[v] > 0) { set style line v pointtype -1 linewidth 1.2 }
}

# `smooth unique` sorts by x. The limit of a single place is level across the plot.
plot for [once = 1:has_limit * (places > 1)] $Curves index words(drawn) smooth unique \
         with lines linecolor "black" linewidth 1.6 dashtype (6, 4) title "limit", \
     for [once = 1:has_limit * (places == 1)] Bound[1] linecolor "black" linewidth 1.6 dashtype (6, 4) title "limit", \
     for [k = 1:words(drawn)] $Curves index (k - 1) smooth unique \
         with linespoints linestyle int(word(drawn, k)) title Legend[int(word(drawn, k))]
eval save
