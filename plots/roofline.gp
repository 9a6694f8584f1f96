# A case under the roofs that its rows need: each variant at its best, at the largest problem of each series.
# A case that counts no flops, such as ceiling_copy, gives all the roofs that the run measured, alone.
#
#     gnuplot -c roofline.gp CSV OUT [CASE [BACKEND [CACHE]]]
#     gnuplot -c roofline.gp results.csv roofline.pdf wave_step cuda cold

csv = ARG1; out = ARG2; case = ARG3; backend = ARG4; cache = ARG5; series = ARG6; given = ARGC
folder = ""
do for [i = 1:strlen(ARG0)] { if (ARG0[i:i] eq "/") { folder = ARG0[1:i] } }
load (folder[1:1] eq "/" ? "" : "./").folder."common.gp"

array Group[rows]
array Largest[rows]
groups = 0
do for [i = 1:count] {
    # A row whose own roof was not measured is not drawn under another.
    if (Intensity[i] <= 0 || Flops[i] <= 0 || (Needs[i] ne "" && Limit[i] == 0)) { Group[i] = 0; continue }
    g = number_of("series ".Series[i], salt_of(Series[i]), groups + 1)
    if (g > groups) { groups = g; Largest[g] = i }
    if (Size[i] > Size[Largest[g]]) { Largest[g] = i }
    Group[i] = g
}
array Best[max(1, groups * variants)]
cell(g, v) = (g - 1) * variants + v
do for [c = 1:|Best|] { Best[c] = 0 }
do for [i = 1:count] {
    if (!Group[i]) { continue }
    if (Params[i] eq Params[Largest[Group[i]]]) { c = cell(Group[i], Variant[i]); Best[c] = max(Best[c], Flops[i]) }
}
intensity(g) = Intensity[Largest[g]]

is_bandwidth(k) = RoofItem[k] eq "byte"
needs_roof(g, k) = Needs[Largest[g]] eq "" || setting(Needs[Largest[g]], RoofName[k]) ne ""
array Shown[max(1, roofs)]
shown = 0
bandwidth = 0; peak = 0; lowest_bandwidth = 1e300; lowest_peak = 1e300
do for [k = 1:roofs] {
    if (groups > 0 && (sum [g = 1:groups] needs_roof(g, k)) == 0) { continue }
    shown = shown + 1
    Shown[shown] = k
    if (is_bandwidth(k)) {
        bandwidth = max(bandwidth, Roof[k]); lowest_bandwidth = min(lowest_bandwidth, Roof[k])
    } else {
        peak = max(peak, Roof[k]); lowest_peak = min(lowest_peak, Roof[k])
    }
}
if (bandwidth == 0 || peak == 0) { exit error "that back end lacks the ceilings of bandwidth or arithmetic" }

low = min(peak / 100, lowest_peak / 4) / bandwidth; high = max(8 * peak / bandwidth, 2 * peak / lowest_bandwidth)
do for [g = 1:groups] { low = min(low, intensity(g) / 2); high = max(high, intensity(g) * 2) }
eval log_axis("x")
x_low = low; x_high = high

low = x_low * lowest_bandwidth; high = peak
drawn = ""
set print $Points
print "# intensity, flop/s" # Without a first line, a case with no points would have no block.
do for [v = 1:variants] {
    points = 0
    do for [g = 1:groups] {
        rate = Best[cell(g, v)]
        if (rate > 0) { print intensity(g), rate; points = points + 1; low = min(low, rate); high = max(high, rate) }
    }
    if (points) { print ""; print ""; drawn = drawn." ".v }
}
unset print
low = low / 1.6; high = high * 1.6
eval log_axis("y")

# A letter above the plot ties each column of points to its problem, listed below. Close columns share a label.
LETTERS = "abcdefghijkl"
notes = groups <= strlen(LETTERS) ? groups : 0
title = groups ? case.": roofline" : "Roofline"
detail = groups ? subtitle("") : device

# "tensor_bf16" is shown as "tensor BF16", and "l2" as "L2".
upper(s) = s eq "" ? "" : (at_ = strstrt("abcdefghijklmnopqrstuvwxyz", s[1:1]), \
    at_ ? "ABCDEFGHIJKLMNOPQRSTUVWXYZ"[at_:at_] : s[1:1]).upper(s[2:*])
pretty(name) = strstrt(name, "_") ? name[1:strstrt(name, "_") - 1]." ".pretty(name[strstrt(name, "_") + 1:*]) : \
    strstrt("0123456789", name[strlen(name):*]) ? upper(name) : name
roof_title(k) = pretty(RoofName[k])." ".si(Roof[k]).(is_bandwidth(k) ? "B" : RoofItem[k])."/s"
do for [j = 1:shown] { longest_name = max(longest_name, strlen(roof_title(Shown[j]))) }
legend = 70 + LETTER * longest_name
width = width_for(560 + legend, title, detail)
do for [g = 1:notes] { width = max(width, ceil(120 + LETTER * strlen(Params[Largest[g]]))) }
base = max(390, HEADING + 24 * (words(drawn) + shown + 1))
height = base + 58 + 17 * notes + (notes ? 8 : 0)
array Tag[strlen(LETTERS)]
is_close(g, k) = abs(log(intensity(g) / intensity(k))) < 0.06 * log(x_high / x_low)
do for [g = 1:notes] {
    Tag[g] = LETTERS[g:g]
    do for [k = 1:g - 1] {
        if (Tag[k] ne "" && Tag[g] ne "" && is_close(g, k)) { Tag[k] = Tag[k].",".Tag[g]; Tag[g] = "" }
    }
    set arrow from intensity(g), graph 0 to intensity(g), graph 1 nohead back linecolor "#999999" dashtype (1, 3)
    set label "(".LETTERS[g:g].") ".Params[Largest[g]] at screen across(84), down(base + 51 + 17 * g) font ",11" \
        textcolor rgb "#444444"
}
do for [g = 1:notes] { set label Tag[g] at intensity(g), graph 1 center offset 0, 0.6 font ",11" }

eval heading
set margins at screen across(84), at screen across(width - legend), at screen down(base), at screen down(HEADING + 14)
set key at screen across(width - legend + 6), down(HEADING + 14)
set xlabel "Arithmetic intensity (flop/byte)"
set ylabel "Performance (flop/s)"

# Each roof is a straight line from the edge of the plot to where it meets the highest roof of the other kind.
set print $Roofs
do for [j = 1:shown] {
    roof = Roof[Shown[j]]
    if (is_bandwidth(Shown[j])) {
        print x_low, x_low * roof; print peak / roof, peak
    } else {
        print roof / bandwidth, roof; print x_high, roof
    }
    print ""; print ""
}
unset print

# Four dashes in three shades give twelve roofs a look of their own.
set dashtype 1 solid; set dashtype 2 (2, 3); set dashtype 3 (8, 3); set dashtype 4 (8, 3, 2, 3)
array Shade[3] = [0x000000, 0x999999, 0x8C510A]
variant_at(k) = drawn eq "" ? 1 : int(word(drawn, k)) # gnuplot evaluates this even in an empty loop.
plot for [j = 1:shown] $Roofs index (j - 1) with lines linecolor rgb Shade[(j - 1) / 4 % |Shade| + 1] linewidth 1.4 \
         dashtype int((j - 1) % 4 + 1) title roof_title(Shown[j]), \
     for [k = 1:words(drawn)] $Points index (k - 1) \
         with points linestyle variant_at(k) title (drawn eq "" ? "" : Name[variant_at(k)])
eval save
