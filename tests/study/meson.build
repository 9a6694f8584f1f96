# What study.py runs: the shipped cases with a victim, as they are and slowed, and a neighbour that comes in bursts.
study_kernels = []
if have_cuda
  study_kernels = static_library(
    'study-kernels',
    'kernels.cu',
    cuda_args: header_stamp['tests'],
    include_directories: own_include,
    dependencies: cuda_dep,
    pic: true,
  )
endif
foreach name, slowed : {'plain': 0, 'slowed': 1}
  test_programs += shared_module(
    name,
    'cases.c',
    objects: shipped_cases.extract_objects(case_sources),
    name_prefix: '',
    c_args: '-DSLOWED=@0@'.format(slowed),
    include_directories: own_include,
    dependencies: [klab_kernels_dep, drift_tables_dep, openmp_dep, peer_deps],
    link_with: [klab_lib, study_kernels],
    link_args: '-Wl,--exclude-libs,ALL',
    link_language: 'cpp',
    gnu_symbol_visibility: 'hidden',
  )
endforeach
test_programs += executable(
  'neighbour',
  'neighbour.c',
  include_directories: own_include,
  dependencies: [klab_dep, io_dep, cuda_dep, openmp_dep],
  link_with: study_kernels,
  link_language: 'cpp',
)
