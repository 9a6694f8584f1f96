# The rates of a case's series that have one size only: a bar a variant, at its best shape and knobs, and the limit.
#
#     gnuplot -c bars.gp CSV OUT [CASE [BACKEND [CACHE]]]
#     gnuplot -c bars.gp results.csv lorenz.pdf lorenz96_step cuda cold

csv = ARG1; out = ARG2; case = ARG3; backend = ARG4; cache = ARG5; series = ARG6; given = ARGC
folder = ""
do for [i = 1:strlen(ARG0)] { if (ARG0[i:i] eq "/") { folder = ARG0[1:i] } }
load (folder[1:1] eq "/" ? "" : "./").folder."common.gp"

# Sizes this close, such as 8191 and 8192, make no curve. harness/report/figures.c has the same number.
ONE_SIZE = 1.25

array Group[rows]
array Least[rows]
array Most[rows]
groups = 0
do for [i = 1:count] {
    g = number_of("series ".Series[i], salt_of(Series[i]), groups + 1)
    if (g > groups) { groups = g; Least[g] = Size[i]; Most[g] = Size[i] }
    Group[i] = g; Least[g] = min(Least[g], Size[i]); Most[g] = max(Most[g], Size[i])
}

array Problem[rows]
array Caption[rows]
array Bound[rows]
problems = 0
longest_caption = 0
do for [i = 1:count] {
    if (Most[Group[i]] >= ONE_SIZE * Least[Group[i]]) { Problem[i] = 0; continue }
    p = number_of("problem ".Params[i], Size[i], problems + 1)
    if (p > problems) {
        problems = p; Bound[p] = 0
        Caption[p] = Params[i].(Size[i] == 1 ? "" : \
            unit_of(i) eq "" ? " (size ".si(Size[i]).")" : " (".si(Size[i])." ".unit_of(i).")")
    }
    Problem[i] = p; Bound[p] = max(Bound[p], Limit[i])
    longest_caption = max(longest_caption, strlen(Caption[p]))
}
if (problems == 0) { exit error "every series of the case has several sizes: rate.gp draws those" }

array Best[problems * variants]
cell(p, v) = (p - 1) * variants + v
do for [c = 1:|Best|] { Best[c] = 0 }
high = 0
do for [i = 1:count] {
    if (!Problem[i]) { continue }
    c = cell(Problem[i], Variant[i]); Best[c] = max(Best[c], Rate[i])
    high = max(high, max(Rate[i], Limit[i]))
}

# y counts lines from the top. The figures stand in columns right of the bars, clear of the limit's line.
LINE = 19
left = 30 + LETTER * longest_name
title = case.": rate at single sizes"
detail = subtitle("")
width = width_for(left + 160 + max(420, LETTER * longest_caption), title, detail)
y = 0
do for [p = 1:problems] {
    y = y + 1.3
    top = y
    set label Caption[p] at graph 0, first y - 0.1 offset 0.5, 0 front
    do for [v = 1:variants] {
        rate = Best[cell(p, v)]
        if (rate == 0) { continue }
        y = y + 1
        set object rectangle from 0, y - 0.38 to rate, y + 0.38 fillcolor rgb Colour[v] fillstyle solid noborder front
        set label Name[v] at graph 0, first y right offset -0.8, 0
        set label si(rate) at screen across(width - 90), first y right
        if (Bound[p] > 0) {
            set label sprintf("%.3g%%", 100 * rate / Bound[p]) at screen across(width - 16), first y right
        }
    }
    if (Bound[p] > 0) {
        set arrow from Bound[p], top + 0.45 to Bound[p], y + 0.55 nohead front \
            linecolor "black" linewidth 1.6 dashtype (6, 4)
    }
}
height = ceil(HEADING + LINE * (y + 0.8) + 58)
eval heading
set label "rate" at screen across(width - 90), first 1.2 right textcolor rgb "#444444"
if (Bound[1] > 0) { set label "of limit" at screen across(width - 16), first 1.2 right textcolor rgb "#444444" }
set margins at screen across(left), at screen across(width - 160), at screen down(height - 58), at screen down(HEADING)
set xrange [0:high * 1.04]
set yrange [y + 0.8:0.5]
unset ytics
unset grid
eval linear_ticks("x")
set xlabel "Rate (".item."s/s)".(Bound[1] > 0 ? "; the dashed line is the limit" : "")
plot -1
eval save
