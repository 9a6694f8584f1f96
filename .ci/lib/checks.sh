# shellcheck shell=bash
# For .ci/install: running a command in the scratch folder, and judging what it did.

quietly() {
    "$@" >log 2>&1 || { cat log && echo "failed: $*" && return 1; }
}

# expect WORDS COMMAND...: the command succeeds, and prints the words.
expect() {
    quietly "${@:2}"
    grep -qF -- "$1" log || { cat log && echo "no '$1' from: ${*:2}" && return 1; }
}

fails() {
    ! "$@"
}

# runs COMMAND...: a brief run that is right, into ./run.
runs() {
    rm -rf run
    expect ' ok' env KLAB_CEILINGS=0 "$@" --max-time 0.01 --cache hot --out run
}

runs_and_plots() {
    runs "$@" --report
    expect .svg find run/plots -name '*.svg' -size +1k
}

# recorded PATTERN...: the last run's manifest has a line that matches each.
recorded() {
    local pattern
    for pattern; do
        grep -qE -- "$pattern" run/run.json || { cat run/run.json && echo "not recorded: $pattern" && return 1; }
    done
}

# A side against itself may be undecided on a busy machine, and `ab` may even find it slower.
gives_a_verdict() {
    "$@" || [ $? != 2 ]
}

# has_every_command PROGRAM
has_every_command() {
    local brief=(-a n=1000 --cache hot --budget 0.1)
    rm -rf merged verdict rounds
    runs_and_plots "$1" run -a n=1000,4000
    expect image/svg cat run/plots/report.html
    expect axis "$1" list
    expect ' ok' "$1" check -a n=1..9
    expect '0 points missing' "$1" merge run --out merged
    expect Threshold gives_a_verdict "$1" compare run merged --out verdict
    expect 'samples were paired' gives_a_verdict "$1" ab "$1" "$1" "${brief[@]}" --max-time 0.01 --out rounds
    expect candidates "$1" tune "${brief[@]}"
    expect 'only GPU kernels' fails "$1" profile --backend cpu
}
