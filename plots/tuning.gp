# One problem of a tune.csv: the fastest candidates and the default as bars, and below them a panel for the block shape
# and for each knob, with every timed candidate of the fastest variant as a point.
#
#     gnuplot -c tuning.gp CSV OUT [CASE [BACKEND [CACHE [PARAMS]]]]
#     gnuplot -c tuning.gp tune.csv gemm.pdf gemm cuda cold "k=4096 m=4096 n=4096"

csv = ARG1; out = ARG2; case = ARG3; backend = ARG4; cache = ARG5; series = ""; given = ARGC < 5 ? ARGC : 5
problem = ARG6; has_problem = ARGC >= 6
is_tuning = 1
folder = ""
do for [i = 1:strlen(ARG0)] { if (ARG0[i:i] eq "/") { folder = ARG0[1:i] } }
load (folder[1:1] eq "/" ? "" : "./").folder."common.gp"

# ---- The candidates ----

array Settings[rows]; array Time[rows]
listed = 0; untried = 0; failed = 0; the_default = 0; winner = 0
take(i) = (count = i, note_variant(text("variant")), Variant[i] = variant_, Settings[i] = text("settings"), \
    Time[i] = number("median_ns"), the_default = number("is_default") > 0 ? i : the_default, \
    winner = number("is_winner") > 0 ? i : winner, 0)
tally(status) = (listed = listed + 1, untried = untried + (status eq "untried"), \
    failed = failed + (status eq "wrong" || status eq "crashed"), is_timed(0) ? take(count + 1) : 0)
is_wanted(row) = text("case") eq case && text("backend") eq backend && text("cache") eq cache && \
    (problem = has_problem ? problem : text("params"), has_problem = 1, text("params") eq problem)
visit(row) = is_wanted(row) ? tally(strcol("status")) : 0
eval each_row
if (count == 0) { exit error "that problem has no timed candidate" }

# The bars: the fastest few in their order, and then the winner and the default if they are not among them.
MOST_BARS = 10
array Bar[MOST_BARS + 2]; array HasBar[count]
do for [i = 1:count] { HasBar[i] = 0 }
bars = min(count, MOST_BARS)
do for [b = 1:bars] {
    pick = 0
    do for [i = 1:count] { if (!HasBar[i] && (pick == 0 || Time[i] < Time[pick])) { pick = i } }
    Bar[b] = pick; HasBar[pick] = 1
}
do for [k = 1:2] {
    i = k == 1 ? winner : the_default
    if (i > 0 && !HasBar[i]) { bars = bars + 1; Bar[bars] = i; HasBar[i] = 1 }
}
speed(i) = Time[Bar[1]] / Time[i]

# The panels: each setting of the fastest variant that has several values, with those in rising order. `auto` has no
# settings of its own.
leader = Bar[1]
do for [b = bars:1:-1] { if (Name[Variant[Bar[b]]] ne "auto") { leader = Bar[b] } }
MOST_PANELS = 12
array Knob[MOST_PANELS]; array Values[MOST_PANELS]
first_number(value) = (at_ = strstrt(value, "x"), value_of(at_ ? value[1:at_ - 1] : value))
is_number(value) = value ne "" && strstrt("-0123456789", value[1:1]) > 0
place_of(value, values) = sum [w_ = 1:words(values)] (word(values, w_) eq value ? w_ : 0)
panels = 0
rest = Settings[leader]." "
while (rest ne "" && panels < MOST_PANELS) {
    pair = rest[1:strstrt(rest, " ") - 1]; rest = rest[strlen(pair) + 2:*]
    if (strstrt(pair, "=") < 2) { continue }
    knob = pair[1:strstrt(pair, "=") - 1]; values = ""
    do for [i = 1:count] {
        value = Variant[i] == Variant[leader] ? setting(Settings[i], knob) : ""
        if (!is_number(value) || strstrt(values." ", " ".value." ")) { continue }
        before = ""; after = ""
        do for [other in values] {
            is_before = first_number(other) <= first_number(value)
            if (is_before) { before = before." ".other } else { after = after." ".other }
        }
        values = before." ".value.after
    }
    if (words(values) > 1) { panels = panels + 1; Knob[panels] = knob; Values[panels] = values }
}

# ---- The picture, in pixels from the top left corner ----

WINNER = 0xD55E00; DEFAULT = 0x555555; OTHER = 0x56B4E9; BEST = 0x0072B2
LINE = 19; BAR = 260; PANEL_HEIGHT = 150; PANEL_PITCH = PANEL_HEIGHT + 62; AXIS = 62; GAP = 22
colour(i) = i == winner ? WINNER : i == the_default ? DEFAULT : OTHER
role(i) = i == winner ? (i == the_default ? "default, kept" : "winner") : i == the_default ? "default" : ""
duration(ns) = ns >= 1e9 ? sprintf("%.4g s", ns / 1e9) : ns >= 1e6 ? sprintf("%.4g ms", ns / 1e6) : \
    ns >= 1e3 ? sprintf("%.4g us", ns / 1e3) : sprintf("%.4g ns", ns)
caption(i) = Name[Variant[i]] eq "auto" && Settings[i] ne "auto" ? "auto: ".Settings[i] : Settings[i]

longest = 0
do for [b = 1:bars] { longest = max(longest, strlen(caption(Bar[b]))) }
left = 24 + 1.08 * LETTER * longest
title = case.": tuning"
skipped = listed - untried - failed - count
detail = subtitle(problem)
width = width_for(max(left + BAR + 260, 720), title, detail)
left = width - BAR - 260
across_panels = panels <= 5 ? max(panels, 1) : panels <= 6 ? 3 : 4
panel_width = min(360, (width - AXIS - 14.0 + GAP) / across_panels - GAP)
panels_top = HEADING + LINE * (bars + 1) + 58
height = ceil(panels ? panels_top + PANEL_PITCH * ((panels - 1) / across_panels + 1) - 10 : panels_top - 40)
eval heading

set label sprintf("%d candidates: %d timed", listed, count).(skipped ? sprintf(", %d skipped", skipped) : ""). \
    (failed ? sprintf(", %d wrong or crashed", failed) : "").(untried ? sprintf(", %d not tried", untried) : ""). \
    (bars < count ? sprintf(". The fastest %d:", MOST_BARS) : "") at 14, HEADING + 4 textcolor rgb "#444444"
do for [b = 1:bars] {
    i = Bar[b]; y = HEADING + 8 + LINE * b + (b > MOST_BARS ? 6 : 0)
    set label caption(i) at left - 8, y right
    set object rectangle from left, y - 7 to left + BAR * speed(i), y + 7 fillcolor rgb colour(i) \
        fillstyle solid noborder
    set label duration(Time[i]) at left + BAR + 78, y right
    set label sprintf("%.0f%%", 100 * speed(i)) at left + BAR + 128, y right textcolor rgb "#444444"
    set label role(i) at left + BAR + 140, y textcolor rgb colour(i)
}

# The winner and the default are drawn last, and larger.
set print $points
print "NaN NaN 0 0"
if (panels) {
    set label Name[Variant[leader]].": each candidate's share of the top speed. The line joins each value's best." \
        at 14, panels_top - 22 textcolor rgb "#444444"
}
do for [p = 1:panels] {
    x0 = AXIS + (p - 1) % across_panels * (panel_width + GAP)
    bottom = panels_top + (p - 1) / across_panels * PANEL_PITCH + PANEL_HEIGHT
    do for [share = 0:100:25] {
        y = bottom - PANEL_HEIGHT * share / 100.0
        set arrow from x0, y to x0 + panel_width, y nohead back linecolor rgb (share ? 0xE4E4E4 : 0x333333)
        if (x0 == AXIS) { set label sprintf("%d%%", share) at x0 - 6, y right }
    }
    set label Knob[p] at x0 + panel_width / 2, bottom + 32 center
    slots = words(Values[p]); slot = panel_width / slots
    array Highest[slots]
    do for [s = 1:slots] { Highest[s] = 0 }
    do for [i = 1:count] {
        s = Variant[i] == Variant[leader] ? place_of(setting(Settings[i], Knob[p]), Values[p]) : 0
        if (s == 0) { continue }
        Highest[s] = max(Highest[s], speed(i))
        scatter = role(i) ne "" ? 0 : (0.618 * i - floor(0.618 * i) - 0.5) * min(0.5 * slot, 36)
        print sprintf("%g %g %d %d", x0 + slot * (s - 0.5) + scatter, bottom - PANEL_HEIGHT * speed(i), colour(i), \
            role(i) ne "")
    }
    widest = 0
    do for [value in Values[p]] { widest = max(widest, strlen(value)) }
    do for [s = 1:slots] {
        if ((s - 1) % ceil((LETTER * widest + 8) / slot) == 0) {
            set label word(Values[p], s) at x0 + slot * (s - 0.5), bottom + 13 center
        }
        if (s > 1) {
            set arrow from x0 + slot * (s - 1.5), bottom - PANEL_HEIGHT * Highest[s - 1] \
                to x0 + slot * (s - 0.5), bottom - PANEL_HEIGHT * Highest[s] \
                nohead back linecolor rgb BEST linewidth 1.6
        }
    }
}
unset print

set margins at screen 0, at screen 1, at screen 0, at screen 1
set xrange [0:width]
set yrange [height:0]
unset border; unset tics; unset grid
plot -10, $points using 1:($4 > 0 ? NaN : $2):3 with points pointtype 7 pointsize 0.45 linecolor rgb variable, \
    $points using 1:($4 > 0 ? $2 : NaN):3 with points pointtype 7 pointsize 0.9 linecolor rgb variable
eval save
