# A folder includes only those above it.
harness_sources = []
subdir('gbench')
subdir('module')
subdir('cases')
subdir('sweep')
subdir('platform')
subdir('check')
subdir('timing')
subdir('worker')
subdir('ceilings')
subdir('results')
subdir('python')
subdir('supervisor')
subdir('shards')
subdir('report')
subdir('occupancy')
subdir('compare')
subdir('tune')
subdir('profile')
subdir('cli')

jansson_dep = dependency('jansson', version: '>=2.11')
benchmark_dep = dependency('benchmark', version: '>=1.6.1', include_type: 'system')
harness_deps = [io_dep, cuda_dep, openmp_dep, jansson_dep, benchmark_dep, dependency('libelf'), occupancy_deps]

# With its private functions, for the tests.
harness_lib = static_library(
  'klab-harness',
  harness_sources,
  plot_scripts,
  include_directories: own_include,
  cuda_args: header_stamp['harness'],
  dependencies: harness_deps,
  pic: true,
  kwargs: library_settings,
)
harness_dep = declare_dependency(link_with: harness_lib, dependencies: io_dep)

# It holds a CUDA runtime and a copy of base/device. A program may hold others, which must not take their place.
klab_lib = shared_library(
  'klab',
  link_whole: [harness_lib, io_lib, device_lib],
  dependencies: harness_deps,
  link_args: '-Wl,-Bsymbolic-functions',
  link_language: 'cpp',
  soversion: abi,
  install: standalone,
  kwargs: library_settings,
)

# A program finds the library by an absolute path, so that a copy of it runs anywhere. nvcc takes -Xlinker too.
klab_dep = declare_dependency(
  link_with: klab_lib,
  link_args: ['-Xlinker', '-rpath=' + meson.current_build_dir() / '.'],
  include_directories: public_include,
  dependencies: device_links,
)

openmp_runtime = cc.get_id() == 'clang' ? ['-fopenmp'] : ['-lgomp']
cuda_runtime = have_cuda ? ['-L' + toolkit[1], '-lcudart_static', '-lrt'] : []
system_runtimes = openmp_runtime + ['-lstdc++', '-lpthread', '-ldl', '-lm']
library_paths = {
  'COMMAND': '../klab',
  'INCLUDE': meson.project_source_root() / 'include',
  'PYTHON': '../python/klab',
  'CASES': with_programs ? '../bench/cases.so' : '',
  'KERNELS': with_kernels and standalone ? '../kernels/libklab-kernels.a' : '',
  'KERNEL_LIBS': ';'.join(['-lxxhash'] + (with_kernels and zfp_dep.found() ? ['-lzfp'] : []) + system_runtimes),
  'CUDA_LIBS': ';'.join(cuda_runtime),
}
configure_file(input: '../packaging/libklab.conf.in', output: 'libklab.conf', configuration: library_paths)
