# shellcheck shell=bash
# For .ci/install: the Python package, as pip installs it.
# shellcheck disable=SC2154 # `source`, `scratch` and `system_path` are .ci/install's.

# new_environment NAME: a virtual environment, whose folder it puts in `environment`.
new_environment() {
    environment=$scratch/$1
    quietly python3 -m venv "$environment"
}

# Gives ./bare, with what any system that runs this Python has: its libraries, and the C and C++ runtimes.
gather_bare_libraries() {
    local modules name
    modules=$("$environment/bin/python" -c 'import sysconfig; print(sysconfig.get_config_var("DESTSHARED"))')
    mkdir bare
    ldd "$environment/bin/python" "$modules"/*.so | grep -oP '\s\K/(usr/)?lib\S*(?= \()' | sort -u |
        xargs cp -Lu -t bare
    for name in libstdc++.so.6 libgcc_s.so.1 libdl.so.2 libpthread.so.0 librt.so.1; do
        cp -Lu "$(cc -print-file-name="$name")" bare
    done
}

# on_bare_system PROGRAM [ARGUMENT...]: a program of the environment, which sees no other programs or libraries.
on_bare_system() {
    # shellcheck disable=SC2016 # The inner shell expands them.
    unshare --map-root-user --mount sh -c 'mount --bind "$1" "$2" && shift 2 && exec "$@"' sh \
        "$scratch/bare" "/usr/lib/$(cc -print-multiarch)" \
        env -i PATH="$environment/bin" HOME="$scratch" CUDA_HOME=/nowhere KLAB_CEILINGS=0 "$@"
}

LIST_LIBRARIES='import klab; print(open("/proc/self/maps").read())'

wheel_is_portable() {
    local wheel=$1 file name
    [[ $wheel == *-py3-none-manylinux_2_35_*.whl ]] || { echo "wrongly tagged: $wheel" && return 1; }
    quietly test "$(stat -c %s "$wheel")" -lt $((20 << 20))
    quietly python3 -m zipfile -e "$wheel" unpacked
    quietly fails grep Requires-Dist unpacked/*.dist-info/METADATA
    find unpacked \( -name '*.so.*' -o -path '*/_prefix/bin/*' \) -exec readelf -V {} + |
        grep -o 'GLIBC_[^ ]*' >versions
    quietly test "$({ cat versions && echo GLIBC_2.35; } | sort -V | tail -n 1)" = GLIBC_2.35
    for file in unpacked/klab.libs/*.so.* unpacked/klab.libs/llvm/*; do
        name=$(grep -A 1 -xF "${file#unpacked/}" unpacked/*.dist-info/licenses/README.txt | sed -n '2s/.*: //p')
        expect Copyright cat unpacked/*.dist-info/licenses/"$name"
    done
    expect LLVM strings unpacked/klab.libs/llvm/libgomp.so.1
}

# numpy_cases_run RUNNER...
numpy_cases_run() {
    quietly "$environment/bin/pip" install numpy
    cp "$source/examples/python/smooth.py" .
    rm -rf smoothed
    expect '2 points: 2 ok' "$@" klab run smooth.py -a n=4096 -a width=8 --max-time 0.01 --cache hot --out smoothed
    expect 'checked: answer' "$@" python -c 'import klab, numpy as np
print(klab.bench(np.sqrt, np.arange(1000.0), reference=lambda x: x ** 0.5, max_time=0.01))'
}

wheel_needs_nothing() {
    gather_bare_libraries
    expect klab.libs/llvm/libgomp on_bare_system python -c "$LIST_LIBRARIES"
    quietly on_bare_system klab new bare.c
    expect 'there is no cc' fails on_bare_system klab run bare.c

    with_flags_of klab cc -O2 -shared -fPIC "$source/tests/projects/mine/twice.c" -o twice.so
    expect 'apt install gnuplot-nox' on_bare_system klab run twice.so --max-time 0.01 --cache hot --out plain --report
    expect ,ok, cat plain/results.csv
    numpy_cases_run on_bare_system
}

# Where the system has an OpenMP runtime, which modules would use, klab takes no other.
wheel_shares_openmp() {
    expect /libgomp "$environment/bin/python" -c "$LIST_LIBRARIES"
    quietly fails grep llvm/libgomp log
}

against_works() (
    mkdir against
    cp "$source/examples/dot/dot.c" against
    commit_all against >/dev/null
    export KLAB_PROJECT=against KLAB_EXE=dot.c KLAB_AGAINST_DIR=$scratch/sides KLAB_CEILINGS=0
    expect 'samples were paired' gives_a_verdict "$environment/bin/klab-against" HEAD \
        -a n=1000 --cache hot --budget 0.1 --max-time 0.01 --out rounds
)

wheel_serves_compilers() {
    one_file_is_enough "$environment/bin/klab"
    against_works
    PATH=$environment/bin:$system_path
    quietly klab new plain.c
    runs klab run plain.c
    copy_mine >/dev/null
    with_cmake mine
    expect ' ok' cmake --build mine-cmake --target check
    expect ' ok' mine-cmake/dot check -a n=9
    with_meson mine
    expect ' ok' ninja -C mine-meson check
    if [ "$(pkg-config --variable=cuda klab)" = true ]; then
        quietly klab new kernel.cu
        expect axis klab list kernel.cu
    fi
}
