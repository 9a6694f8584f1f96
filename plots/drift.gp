# The drift against the frame. `klab-drift --plot` runs it; by hand, on a file from --drift-out:
#
#     gnuplot -c drift.gp DRIFT.csv OUT.png [SEGMENTS.csv]
#
# OUT ends in .png, .svg or .pdf, unless the variable `kind` is one of those three words. SEGMENTS has the same columns,
# and is drawn as points.

if (ARGC < 2) { exit error "give the drift file and the output; the usage is at the top of the script" }

# gnuplot would run a name that starts with < or |.
as_file(path) = path[1:1] eq "/" ? path : "./".path
curve = as_file(ARG1)
segments = as_file(ARGC > 2 ? ARG3 : ARG1)
if (!exists("kind")) { kind = ARG2[strlen(ARG2) - 2:*] }

set datafile separator comma
stats curve skip 1 using 1 name "FRAME" nooutput
dims = FRAME_columns - 1

# At least a nanometre each way, so that no drift is a flat line and not an empty range.
set yrange [*<-1:1<*]
set xrange [FRAME_min - 0.5:FRAME_max + 0.5]
set format x "%.12g"

if (kind eq "svg") { set terminal svg noenhanced size 900, 500 font "sans-serif,13" background "white" }
if (kind eq "png") { set terminal pngcairo noenhanced size 1800, 1000 font "Sans,13" fontscale 1.5 linewidth 2 \
                         pointscale 1.7 }
if (kind eq "pdf") { set terminal pdfcairo noenhanced size 9, 5 font "Sans,13" fontscale 0.5 pointscale 0.55 }
if (kind ne "svg" && kind ne "png" && kind ne "pdf") { exit error "the output must end in .png, .svg or .pdf" }
set output as_file(ARG2)

# Three of Okabe and Ito's colours, each with a mark of its own.
array Hue[3] = [0x0072B2, 0xD55E00, 0x009E73]
array Mark[3] = [7, 5, 9]
set border 3 linecolor rgb "#333333"
set tics out nomirror scale 0.7
set grid linetype 1 linecolor rgb "#E4E4E4" linewidth 0.8
set key above right horizontal Left reverse samplen 2.5 width 1
set xlabel "frame"
set ylabel "drift (nm)"

plot for [axis = 1:dims] curve skip 1 using 1:(column(axis + 1)) with lines linewidth 1.8 linecolor rgb Hue[axis] \
         title "xyz"[axis:axis], \
     for [axis = 1:(ARGC > 2 ? dims : 0)] segments skip 1 using 1:(column(axis + 1)) with points pointsize 0.7 \
         pointtype Mark[axis] linecolor rgb Hue[axis] title "xyz"[axis:axis]." of a half"
unset output
