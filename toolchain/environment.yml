# What `./lab bench --conda` installs: all that klab and its tests need, but for libcsv, which conda-forge lacks.
name: klab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cuda-version>=12.0
  - cuda-nvcc
  - cuda-cudart-static
  - cuda-cccl
  - cuda-cupti-dev
  - cuda-nvtx-dev
  - cuda-profiler-api
  - libcublas-dev
  - curl
  - gcc
  - gxx
  - conda-gcc-specs # The compilers then find these libraries, and so do their programs, with nothing activated.
  - meson
  - ninja
  - pkg-config
  - benchmark
  - elfutils
  - glib>=2.72
  - jansson
  - lz4-c
  - xxhash>=0.8
  - zlib
  - zstd
  - gnuplot
  - zfp
  - libpng
  - libtiff
  - openmpi
  - cmocka
  - git
  - jq
  - unzip
