# The six fields of a klab-elastic run, with the pores in grey. `klab-elastic --plot` runs it; by hand:
#
#     gnuplot -e "width = 400; height = 400; lx = 20.0; ly = 20.0" -c elastic.gp PIXELS OUT.png
#
# PIXELS has `height` rows of `width` pixels. Each is six doubles, P, tauXX, tauYY, tauXY, Ux and Uy, or NaN in a pore.

# gnuplot would run a name that starts with < or |.
as_file(path) = path[1:1] eq "/" ? path : "./".path
pixels = as_file(ARG1)
names = "P tauXX tauYY tauXY Ux Uy"
record = "%float64%float64%float64%float64%float64%float64"

# Stress peaks at a few sharp corners, which would take the whole scale. It ends three deviations from the mean.
array Low[6]
array High[6]
do for [field = 1:6] {
    stats pixels binary format=record using (column(field) == column(field)) nooutput
    Low[field] = High[field] = 0.0
    if (STATS_sum > 0) {
        stats pixels binary format=record using (column(field)) nooutput
        reach = STATS_stddev > 0 ? 3 * STATS_stddev : 0
        Low[field] = STATS_min > STATS_mean - reach ? STATS_min : STATS_mean - reach
        High[field] = STATS_max < STATS_mean + reach ? STATS_max : STATS_mean + reach
    }
    # A uniform field has only rounding noise to show.
    if (High[field] - Low[field] <= 1e-9 * abs(High[field])) {
        margin = High[field] != 0 ? 0.1 * abs(High[field]) : 1
        Low[field] = Low[field] - margin
        High[field] = High[field] + margin
    }
}

set terminal pngcairo noenhanced size 1860, 1060 font ",11"
set output as_file(ARG2)
set palette defined (0 "#30246e", 1 "#2f6fa8", 2 "#2fae8c", 3 "#b5d84a", 4 "#fff3a0")
set object rectangle from graph 0, 0 to graph 1, 1 behind fillcolor rgb "#b8b8b8" fillstyle solid noborder
set format cb "%.3g"
set tics out nomirror
unset key

# Lengths are in a power of 1000 that the axis names, so that 0.0012 m is labelled 1.2.
power_of(length) = 3 * floor(log10(length) / 3 + 1e-9)
axis_name(name, length) = power_of(length) == 0 ? name : sprintf("%s / 1e%d", name, power_of(length))
set xlabel axis_name("x", lx) offset 0, 0.5
set ylabel axis_name("y", ly) offset 0.5, 0
shown_x = lx / 10.0**power_of(lx)
shown_y = ly / 10.0**power_of(ly)

# Row 0 is at the top, as in an image. Only a very long grid is drawn out of proportion.
set xrange [0:shown_x]
set yrange [shown_y:0]
shape = lx < 8 * ly && ly < 8 * lx ? 1.0 * ly / lx : 1.0
set size ratio shape

# A short side has room for fewer labels. The step is the largest 1, 2 or 5 times a power of ten up to `most`.
decade(most) = 10.0**floor(log10(most) + 1e-9)
step(most) = decade(most) * (most >= 4.999 * decade(most) ? 5 : most >= 1.999 * decade(most) ? 2 : 1)
set xtics step(shown_x / (shape > 3 ? 1 : 3 / (shape > 1 ? shape : 1)))
set ytics step(shown_y / (shape < 1 / 3.0 ? 1 : 3 * (shape < 1 ? shape : 1)))

set colorbox user origin graph 1 + 0.03 * (shape > 1 ? shape : 1), graph 0 size screen 0.012, graph 1

set multiplot layout 2, 3 margins 0.045, 0.925, 0.07, 0.955 spacing 0.11, 0.115
do for [field = 1:6] {
    set title word(names, field)
    set cbrange [Low[field]:High[field]]
    set cbtics step((High[field] - Low[field]) / (shape < 0.4 ? 2 : 3))
    plot pixels binary array=(width, height) format=record dx=shown_x / width dy=shown_y / height \
        origin=(shown_x / width / 2, shown_y / height / 2) using (column(field)) with image
}
unset multiplot
