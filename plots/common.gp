# What the plot scripts share: reading a result CSV, the style, and writing the files. It draws nothing itself.
#
# The caller sets `csv`, `out`, `given` (its count of arguments), `case`, `backend`, `cache` and `series`, loads this
# file, plots, and ends with `eval save`. A choice that is not given is that of the first timed row that fits the rest.
#
# Text from the CSV and the arguments only ever sits in variables. It never goes into eval, a macro or a tick label
# (which is a format), and enhanced text is off.

if (given < 2) { exit error "give at least the CSV and the output; the usage is at the top of the script" }
set encoding utf8

# history.csv and tune.csv have no series or counts of work, so their scripts read the rows themselves.
is_tuning = exists("is_tuning")
reads_own_rows = is_tuning || exists("is_history")

# A script plots once into nothing, and `save` replots for each format.
set terminal svg noenhanced
set output "/dev/null"

min(a, b) = a < b ? a : b
max(a, b) = a > b ? a : b

# gnuplot would run a name that starts with < or |.
as_file(path) = path[1:1] eq "/" ? path : "./".path

# Numbers distinct keys: returns the number that `key` has, or gives it `next`. `salt`, a number that is the same for
# equal keys, spreads them over buckets so that long sweeps stay fast.
array Known[509]
do for [i = 1:|Known|] { Known[i] = "" }
number_of(key, salt, next) = (bucket_ = 1 + int(salt) % |Known|, entry_ = "\n".key."\t", \
    at_ = strstrt(Known[bucket_], entry_), from_ = at_ + strlen(entry_), \
    at_ ? int(Known[bucket_][from_:from_ + 7]) : (Known[bucket_] = Known[bucket_].entry_.sprintf("%8d", next), next))

# A salt for keys that differ only in their text.
salt_of(s) = (salt_ = 0, sum [letter_ = 1:strlen(s)] \
    (salt_ = (31 * salt_ + strstrt("0123456789abcdefghijklmnopqrstuvwxyz", s[letter_:letter_])) % |Known|, 0), salt_)

# ---- The rows ----

# `eval each_row` calls visit(0) for every row. A script defines its own `visit` to read more columns.
each_row = 'set datafile separator comma; set datafile commentschars ""; set datafile columnheaders;'. \
           'stats as_file(csv) using (visit(0)) nooutput;'. \
           'set datafile separator whitespace; set datafile commentschars "#"; set datafile nocolumnheaders'

# The CSV has an apostrophe before text that a spreadsheet would take for a formula.
is_formula(s) = s[1:1] eq "'" ? is_formula(s[2:*]) : s ne "" && strstrt("=+-@", s[1:1]) > 0
text(name) = (text_ = strcol(name), text_[1:1] eq "'" && is_formula(text_) ? text_[2:*] : text_)

# An empty cell is 0. gnuplot 5.4 takes "1e+09" only with a decimal point.
value_of(digits) = (at_ = strstrt(digits, ".") ? 0 : strstrt(digits, "e"), \
    digits eq "" ? 0.0 : real(at_ ? digits[1:at_ - 1].".0".digits[at_:*] : digits))
number(name) = value_of(strcol(name))

# The value in "a=1 b=2" that has this name, or "".
setting(pairs, name) = (at_ = strstrt(" ".pairs, " ".name."="), \
    at_ ? (rest_ = pairs[at_ + strlen(name) + 1:*]." ", rest_[1:strstrt(rest_, " ") - 1]) : "")

# Where a row's last cell is empty, gnuplot 5.4 gives a leftover of an earlier row. A true series is part of `params`.
series_cell(row) = reads_own_rows ? "" : \
    (cell_ = text("series"), strstrt(" ".text("params")." ", " ".word(cell_, 1)." ") ? cell_ : "")
is_timed(row) = (strcol("status") eq "ok" || strcol("status") eq "unchecked") && \
    number(is_tuning ? "median_ns" : "items_per_s") > 0
fits(position, name, wanted) = given < position || text(name) eq wanted

# Runs of klab 0.1.0 have no `needs`, and gnuplot stops at a column that is not there.
has_needs = 0
set datafile separator "\t"
stats as_file(csv) every ::0::0 using (has_needs = strstrt(",".strcol(1), ",needs") > 0) nooutput
# An empty last cell may read as a leftover of an earlier row. True needs always have the launch.
needs_cell(row) = !has_needs ? "" : (cell_ = strcol("needs"), strstrt(cell_, "launch=1") ? cell_ : "")

rows = 0
found = 0
device = ""
item = "item"
choose(row) = (found = 1, case = text("case"), backend = text("backend"), cache = text("cache"), \
    series = series_cell(0), device = text("device"), item = is_tuning || text("item") eq "" ? item : text("item"), 0)
is_first_fit(row) = !found && is_timed(row) && (given >= 3 || strcol("case")[1:8] ne "ceiling_") && \
    fits(3, "case", case) && fits(4, "backend", backend) && fits(5, "cache", cache) && \
    (given < 6 || series_cell(0) eq series)
visit(row) = (rows = rows + 1, is_first_fit(0) ? choose(0) : 0)
eval each_row
if (!found) { exit error "the CSV has no timed row of that case, back end, cache and series" }

# The `count` timed rows of the case, back end and cache, of every series. Variant holds indices into Name, which
# covers the whole case so that a variant keeps its style from plot to plot. Limit is 0 where it is not known.
array Name[rows]
array Variant[rows]
array Series[rows]
array Params[rows]
array Block[rows]
array Size[rows]
array Rate[rows]
array Limit[rows]
array Intensity[rows]
array Flops[rows]
array Items[rows]
array Needs[rows]
count = 0
variants = 0
note_variant(name) = (variant_ = number_of("variant ".name, strlen(name), variants + 1), \
    variants = max(variants, variant_), Name[variant_] = name, 0)
note_row(i) = (count = i, Variant[i] = variant_, Series[i] = series_cell(0), Params[i] = text("params"), \
    Block[i] = text("block"), Size[i] = number("size"), Items[i] = number("items"), \
    Rate[i] = number("items_per_s"), Needs[i] = needs_cell(0), \
    Limit[i] = number("limit_pct") > 0 ? Rate[i] * 100 / number("limit_pct") : 0, \
    Intensity[i] = number("bytes") > 0 ? number("flops") / number("bytes") : 0, \
    Flops[i] = Items[i] > 0 ? Rate[i] * number("flops") / Items[i] : 0, 0)

# The `roofs` ceilings of the back end that are a bandwidth or a peak of arithmetic, each at its highest rate.
array RoofName[rows]
array RoofItem[rows]
array Roof[rows]
roofs = 0
note_roof(name) = name eq "launch" || name eq "transfer" ? 0 : \
    (roof_ = number_of("roof ".name, strlen(name), roofs + 1), \
     Roof[roof_] = max(roof_ > roofs ? 0 : Roof[roof_], number("items_per_s")), roofs = max(roofs, roof_), \
     RoofName[roof_] = name, RoofItem[roof_] = text("item"), 0)

is_counted(row) = !reads_own_rows && is_timed(row) && text("cache") eq cache && number("size") > 0
visit(row) = text("backend") ne backend ? 0 : \
    strcol("case")[1:8] eq "ceiling_" ? (is_timed(row) ? note_roof(strcol("case")[9:*]) : 0) : \
    text("case") ne case ? 0 : \
    note_variant(text("variant")) + (is_counted(row) ? note_row(count + 1) : 0)
eval each_row

# What a row's size counts, or "". By default that is its items. A size under "cell-steps" that divides them is cells.
dash = strstrt(item, "-")
is_one_pass(i) = strstrt(" ".Params[i]." ", " ".item[dash + 1:*]."s=1 ")
is_several_passes(i) = Items[i] > Size[i] && Items[i] / Size[i] == floor(Items[i] / Size[i])
unit_of(i) = dash > 1 && (is_one_pass(i) || is_several_passes(i)) ? item[1:dash - 1]."s" : \
    Items[i] == Size[i] ? item."s" : ""

# ---- The style ----

# Okabe and Ito's colours, less the yellow that white paper swallows. Six colours against five point types give thirty
# variants a look of their own. `auto` is a ring, because it lands on the variant that it chose.
array Hue[6] = [0x0072B2, 0x009E73, 0xE69F00, 0xCC79A7, 0x56B4E9, 0x332288]
array Mark[5] = [9, 13, 11, 7, 15]
array Colour[max(variants, 1)]
array Point[max(variants, 1)]
others = 0
longest_name = 8
do for [v = 1:variants] {
    if (Name[v] eq "baseline") { Colour[v] = 0x777777; Point[v] = 5 }
    if (Name[v] eq "auto") { Colour[v] = 0xD55E00; Point[v] = 6 }
    if (Name[v] ne "baseline" && Name[v] ne "auto") {
        Colour[v] = Hue[others % |Hue| + 1]
        Point[v] = Mark[others % |Mark| + 1]
        others = others + 1
    }
    set style line v linecolor rgb Colour[v] linewidth 1.6 pointtype Point[v] \
        pointsize (Point[v] == 6 ? 1.7 : Point[v] == 5 ? 0.85 : 1.1)
    longest_name = max(longest_name, strlen(Name[v]))
}

# Three digits and a prefix: "1.25 G".
thousands(value) = value <= 0 ? 0 : max(0, min(6, floor(log10(value * 1.0005) / 3)))
si(value) = sprintf("%.3g", value / 1000.0 ** thousands(value)). \
    (thousands(value) ? " "."kMGTPE"[thousands(value):thousands(value)] : "")

# A logarithmic axis from `low` to `high` with ticks as dense as its span allows: `eval log_axis("x")`.
array Step[9] = [1, 2, 5, 3, 7, 1.5, 4, 6, 8]
log_axis(axis) = 'set logscale '.axis.'; set '.axis.'range [low:high]; set '.axis.'tics ();'. \
    'span_ = log10(high / low); do for [power_ = floor(log10(low)):ceil(log10(high))] { do for [step_ = 1:9] {'. \
    '  set '.axis.'tics add ("" step_ * 10.0 ** power_ 1) };'. \
    '  do for [step_ = 1:(span_ > 2.6 ? 1 : span_ > 1.2 ? 3 : span_ > 0.7 ? 5 : 9)] {'. \
    '    tick_ = Step[step_] * 10.0 ** power_; set '.axis.'tics add (si(tick_) tick_ 0) } }'

# The least of 1, 2 and 5 times a power of ten that is no less than `value`.
round_step(value) = (power_ = 10.0 ** floor(log10(value)), \
    power_ * (value > 5 * power_ ? 10 : value > 2 * power_ ? 5 : value > power_ ? 2 : 1))

# Ticks with prefixes from 0 to `high`: `eval linear_ticks("y")`.
linear_ticks(axis) = 'set '.axis.'tics (); step_ = round_step(high / 7.0);'. \
    'do for [tick_ = 0:floor(high * 1.04 / step_)] { set '.axis.'tics add (si(tick_ * step_) tick_ * step_) }'

# Layout is in pixels of the SVG, from the top left corner. The caller sets `width` and `height`.
LETTER = 7.4
across(pixels) = real(pixels) / width
down(pixels) = 1 - real(pixels) / height
HEADING = 58
subtitle(detail) = device.", ".cache." cache".(detail eq "" ? "" : ", ".detail)
width_for(wanted, title, subtitle) = ceil(max(wanted, 30 + max(9.5 * strlen(title), LETTER * strlen(subtitle))))
heading = 'set label title at screen across(14), down(17) font "sans-serif Bold,14";'. \
          'set label detail at screen across(14), down(37) textcolor rgb "#444444"'

set border 3 linecolor rgb "#333333"
set tics out nomirror scale 0.7, 0.35
set grid linetype 1 linecolor rgb "#E4E4E4" linewidth 0.8
set key Left reverse left top samplen 2.5 spacing 1.3 noautotitle noenhanced

# ---- The files ----

# An output that ends in .svg, .png or .pdf is that file; any other gets .svg and, if this gnuplot has cairo, .png.
ending = strlen(out) > 4 ? out[strlen(out) - 3:*] : ""
if (ending eq ".svg" || ending eq ".png" || ending eq ".pdf") {
    endings = ending
    out = out[1:strlen(out) - 4]
} else {
    endings = strstrt(GPVAL_TERMINALS, " pngcairo ") ? ".svg .png" : ".svg"
}
terminal_for(ending) = \
    ending eq ".svg" ? 'svg size width, height font "sans-serif,12"' : \
    ending eq ".png" ? 'pngcairo size 2 * width, 2 * height font "Sans,12" fontscale 1.5 '. \
                       'linewidth 2 dashlength 2 pointscale 1.7' : \
    'pdfcairo size width / 96.0, height / 96.0 font "Sans,12" fontscale 0.42 linewidth 0.75 pointscale 0.55'
save = 'unset output;'. \
       'do for [ending in endings] { eval "set terminal ".terminal_for(ending)." noenhanced background \"white\"";'. \
       'set output as_file(out.ending); replot; unset output }'
