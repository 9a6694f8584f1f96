# Rate against an axis: a line a variant, at its best shape and knobs for each value, under the limit.
# AXIS may be several that are equal, as in m=n. OTHERS is the rest of `params`.
#
#     gnuplot -c sweep.gp CSV OUT AXIS [CASE [BACKEND [CACHE [OTHERS]]]]
#     gnuplot -c sweep.gp results.csv steps.pdf steps wave_step cuda cold "nx=1000 ny=1000"

if (ARGC < 3) { exit error "give the CSV, the output and the axis; the usage is at the top of the script" }
csv = ARG1; out = ARG2; along = ARG3; case = ARG4; backend = ARG5; cache = ARG6; series = ""; fixed = ARG7
given = ARGC < 6 ? ARGC - 1 : 5
folder = ""
do for [i = 1:strlen(ARG0)] { if (ARG0[i:i] eq "/") { folder = ARG0[1:i] } }
load (folder[1:1] eq "/" ? "" : "./").folder."common.gp"

axis = along[1:strstrt(along."=", "=") - 1]
is_along(pair) = strstrt("=".along."=", "=".pair[1:strstrt(pair, "=")])
others_of(params) = (kept_ = "", sum [pair_ = 1:words(params)] \
    (kept_ = is_along(word(params, pair_)) ? kept_ : kept_." ".word(params, pair_), 0), kept_[2:*])

array Place[rows]
array X[rows]
places = 0
do for [i = 1:count] {
    Place[i] = 0
    value = setting(Params[i], axis)
    if (value eq "") { continue }
    if (ARGC < 7 && places == 0) { fixed = others_of(Params[i]) }
    if (others_of(Params[i]) ne fixed) { continue }
    s = number_of("value ".value, salt_of(value), places + 1)
    places = max(places, s); X[s] = value_of(value); Place[i] = s
}
if (places == 0) { exit error "no timed row of the case has that axis, with those values of the others" }

title = case.": rate against the axis ".along
detail = subtitle(fixed)
set xlabel along
is_size = 0
names_best = 0
load as_file(folder."curves.gp")
