# Rate against size for one series: a line a variant, at its best shape and knobs for each size, under the limit.
#
#     gnuplot -c rate.gp CSV OUT [CASE [BACKEND [CACHE [SERIES]]]]
#     gnuplot -c rate.gp results.csv wave.pdf wave_step cuda cold steps=48

csv = ARG1; out = ARG2; case = ARG3; backend = ARG4; cache = ARG5; series = ARG6; given = ARGC
folder = ""
do for [i = 1:strlen(ARG0)] { if (ARG0[i:i] eq "/") { folder = ARG0[1:i] } }
load (folder[1:1] eq "/" ? "" : "./").folder."common.gp"

array Place[rows]
array X[rows]
places = 0
unit = ""
do for [i = 1:count] {
    if (Series[i] ne series) { Place[i] = 0; continue }
    unit = places == 0 || unit eq unit_of(i) ? unit_of(i) : ""
    s = number_of(sprintf("size %.17g", Size[i]), Size[i], places + 1)
    places = max(places, s); X[s] = Size[i]; Place[i] = s
}
if (places == 0) { exit error "the series has no timed row with a size" }

title = case.": rate against size"
detail = subtitle(series)
set xlabel "Problem size".(unit eq "" ? "" : " (".unit.")")
is_size = 1
names_best = 0
load as_file(folder."curves.gp")
