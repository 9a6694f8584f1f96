# shellcheck shell=bash
# For klab-against: sides whose cases are a module or a source file. Each gets a program that runs them with the klab
# that they were built for, and `klab ab` is given the files themselves where one klab can time both.
# shellcheck disable=SC2154,SC2034 # The variables that no function here declares are klab-against's.

is_source() {
    [[ $1 =~ \.(cu|c|cpp|cc|cxx|py)$ ]]
}

needs_host() {
    [[ $1 == *.so ]] || is_source "$1"
}

# linked_path FILE command|cases: that part of the klab whose libklab the file is linked with, if it is.
linked_path() {
    local library folder path
    library=$(ldd "$1" 2>/dev/null | sed -n 's|^\slibklab\.so[.0-9]* => \(/.*\) (0x.*|\1|p') || return 0
    [ -n "$library" ] || return 0
    folder=$(dirname "$(realpath -- "$library")")
    path=$(sed -n "s/^$2=//p" "$folder/libklab.conf")
    [ -z "$path" ] || (cd "$folder" && realpath -m -- "$path")
}

# A project builds only the library of a Meson subproject, unless it asks for more.
build_subprojects_command() {
    local build
    build=$(realpath -m -- "$2/.klab-build")
    [[ $1 != "$build"/* || ! -e $build/build.ninja || $1 != */subprojects/* ]] || ninja -C "$build" "${1#"$build"/}"
}

# build_own_command DIR: for scripts that lie in klab's source. KLAB_MESON_ARGS can be meant for it only if the project
# has no build.
build_own_command() {
    local options=()
    ! is_source "$exe" || read -r -a options <<<"${KLAB_MESON_ARGS:-}"
    [ -e "$1/build.ninja" ] ||
        meson setup "$1" "$scripts/.." -Dkernels=disabled -Dprograms=disabled "${options[@]}" || return
    ninja -C "$1"
}

# Sets `host` to the klab that these scripts belong to.
find_own_command() {
    local name
    if [ -e "$scripts/../harness/meson.build" ]; then
        name=$({ echo "$scripts" && settings_of "$scripts/.."; } | sha256sum | cut -c 1-16)
        host=$cache/klab-$name/klab
        [ -e "$host" ] || echo "Building klab in ${host%/*}" >&2
        logged "$cache/klab-log" klab build_own_command "${host%/*}"
    else
        host=$(PATH=$(realpath -- "$(dirname "$0")"):$PATH command -v klab) ||
            fail "there is no klab on PATH to run $exe"
        host=$(realpath -- "$host")
    fi
}

# make_program FILE PROJECT SIDE NAME: writes SIDE/klab, has it compile or load the file once, and sets `host`.
make_program() {
    local file=$1 project=$2 side=$3 name=$4 flags=()
    host=''
    if is_source "$file"; then
        flags=(-- "${compiler_flags[@]}")
    else
        host=$(linked_path "$file" command)
        logged "$side/host-log" "the klab of $name" build_subprojects_command "$host" "$project"
    fi
    [ -n "$host" ] || find_own_command
    {
        echo '#!/usr/bin/env bash'
        declare -p host file project flags
        printf 'export KLAB_CACHE=%q\nsource %q\n' "$cache/modules" "$scripts/lib/launch.sh"
    } >"$side/klab"
    chmod +x "$side/klab"
    logged "$side/module-log" "$name" "$side/klab" list
}

# find_cases BUILT PROJECT SIDE NAME: sets `built` to a program that has the side's cases. If they lie in a file of
# their own, it also sets `cases` to that, and `host` to its klab.
find_cases() {
    cases='' host=''
    if needs_host "$1"; then
        make_program "$@"
        cases=$1 built=$3/klab
    elif [ "$(linked_path "$1" command)" = "$(realpath -- "$1")" ]; then
        cases=$(linked_path "$1" cases) host=$1
    fi
}

# Sets `ab` to the start of the command that compares the sides, and `ab_end` to its end.
choose_command() {
    ab=("$head_exe" ab "$base_exe" "$head_exe") ab_end=()
    [[ -n $base_cases && -n $head_cases && $("$base_host" --version) == "$("$head_host" --version)" ]] || return 0
    if is_source "$head_cases"; then
        ab=(env "KLAB_CACHE=$cache/modules" "$head_host" ab "$base_cases" "$head_cases"
            --base-dir "$cache/base/source/$prefix" --new-dir "$cache/head/source/$prefix")
        ab_end=(-- "${compiler_flags[@]}")
    elif "$head_host" list "$base_cases" </dev/null >/dev/null 2>&1; then
        ab=("$head_host" ab "$base_cases" "$head_cases")
    fi
}
