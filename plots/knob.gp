# Rate against a knob at one problem: a line for each variant that was given the knob, at its best shape and other
# knobs for each value. Any other variant is a level line at its best.
#
#     gnuplot -c knob.gp CSV OUT KNOB [CASE [BACKEND [CACHE [PARAMS]]]]
#     gnuplot -c knob.gp results.csv depth.pdf depth wave_step cuda cold "nx=2048 ny=2048 steps=48"

if (ARGC < 3) { exit error "give the CSV, the output and the knob; the usage is at the top of the script" }
csv = ARG1; out = ARG2; along = ARG3; case = ARG4; backend = ARG5; cache = ARG6; series = ""; problem = ARG7
given = ARGC < 6 ? ARGC - 1 : 5
folder = ""
do for [i = 1:strlen(ARG0)] { if (ARG0[i:i] eq "/") { folder = ARG0[1:i] } }
load (folder[1:1] eq "/" ? "" : "./").folder."common.gp"

# A knob at its default is left out of `knobs`, and has its value in `chosen`.
array Given[rows]; array Chosen[rows]
seen = 0
visit(row) = text("backend") eq backend && text("case") eq case && is_counted(row) ? \
    (seen = seen + 1, Given[seen] = setting(text("knobs"), along), Chosen[seen] = setting(text("chosen"), along), 0) : 0
eval each_row

array IsSwept[variants]
do for [v = 1:variants] { IsSwept[v] = 0 }
has_problem = ARGC >= 7
do for [i = 1:count] {
    if (Given[i] eq "") { continue }
    if (!has_problem) { problem = Params[i]; has_problem = 1 }
    if (Params[i] eq problem) { IsSwept[Variant[i]] = 1 }
}

array Place[rows]
array X[rows]
places = 0
do for [i = 1:count] {
    Place[i] = Params[i] eq problem && !IsSwept[Variant[i]] ? -1 : 0
    value = Given[i] ne "" ? Given[i] : Chosen[i]
    if (Params[i] ne problem || !IsSwept[Variant[i]] || value eq "") { continue }
    s = number_of("value ".value, salt_of(value), places + 1)
    places = max(places, s); X[s] = value_of(value); Place[i] = s
}
if (places == 0) { exit error "no timed row of that problem was given the knob" }

title = case.": rate against the knob ".along
detail = subtitle(problem)
set xlabel along
is_size = 0
names_best = 1
load as_file(folder."curves.gp")
