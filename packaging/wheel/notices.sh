# shellcheck shell=bash
# For packaging/wheel/build: the licences of what a wheel carries.

# All that it may carry, and the licence that each is taken under. None is the GPL.
declare -A LICENCES=(
    [libbenchmark]='Apache-2.0'
    [libcsv]='LGPL-2.1-or-later'
    [libelf]='LGPL-3.0-or-later'
    [libglib]='LGPL-2.1-or-later'
    [libjansson]='MIT'
    [liblz4]='BSD-2-Clause'
    [libomp]='Apache-2.0 WITH LLVM-exception'
    [libpcre]='BSD-3-Clause'
    [libpcre2]='BSD-3-Clause'
    [libzstd]='BSD-3-Clause'
)

# add_notice FOLDER FILE ORIGINAL: Debian's notice for the library that FILE is a copy of, with the texts that it cites.
add_notice() {
    local folder=$1 name=${3##*/} package text
    name=${name%%[-.]*}
    [ -n "${LICENCES[$name]:-}" ] || fail "the wheel would carry $3, whose licence is not listed in notices.sh"
    package=$(dpkg -S "*/$(basename "$(realpath "$3")")" | sed -n '1s/:.*//p') ||
        fail "$3 is from no Debian package, so its licence is not known"
    cp -L "/usr/share/doc/$package/copyright" "$folder/$name.txt"
    for text in /usr/share/common-licenses/*; do
        ! grep -qF "$text" "$folder/$name.txt" || install -D -m 644 "$text" "$folder/common-licenses/${text##*/}"
    done
    # shellcheck disable=SC2016 # The fields are dpkg's.
    printf '%s\n    %s: %s.txt\n    Source: %s\n' "$2" "${LICENCES[$name]}" "$name" \
        "$(dpkg-query -W -f '${source:Package}=${source:Version}' "$package")" >>"$folder/README.txt"
}

add_cuda_notice() {
    local toolkit licence
    toolkit=$(dirname "$(realpath "$(command -v nvcc)")")/..
    licence=$(find "$toolkit" \( -name EULA.txt -o -ipath '*cuda_runtime*/License.txt' \) -print -quit)
    [ -n "$licence" ] || fail "the CUDA toolkit in $toolkit has no EULA.txt, which must go with its runtime"
    cp "$licence" "$1/cuda.txt"
    printf '%s\n' "The CUDA runtime, linked into libklab" "    NVIDIA's licence: cuda.txt" \
        "NVTX, compiled into libklab" "    Copyright NVIDIA Corporation. Apache-2.0 WITH LLVM-exception" >>"$1/README.txt"
}

# add_notices TREE LIBKLAB LLVM_OPENMP
add_notices() {
    local folder file system
    system=$(sed -n 's/^PRETTY_NAME="\(.*\)"/\1/p' /etc/os-release)
    folder=$(echo "$1"/*.dist-info)/licenses
    mkdir -p "$folder"
    cat >"$folder/README.txt" <<END
This wheel carries these libraries of $system, where \`apt-get source\` fetches their source.
Only the names by which they are loaded were changed, and you may replace them with builds of your own.
A notice covers its whole source package, of which only the library is here.

END
    for file in "$1"/klab.libs/*.so*; do
        file=${file##*/}
        # auditwheel puts a hash into each name.
        [ "$file" = libklab-openmp.so ] || add_notice "$folder" "klab.libs/$file" \
            "$(cc -print-file-name="$(sed -E 's/-[0-9a-f]{8}\././' <<<"$file")")"
    done
    add_notice "$folder" klab.libs/llvm/libgomp.so.1 "$3"
    ! grep -qx cuda=true "${2%/*}/pkgconfig/klab.pc" || add_cuda_notice "$folder"
}
