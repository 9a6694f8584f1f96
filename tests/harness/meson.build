test_programs += executable('sparse', 'sparse.c', dependencies: klab_dep, link_language: 'cpp')

tests += {
  'harness/stopping': [],
  'harness/gbench': [],
  'harness/cases': [],
  'harness/sweeps': [],
  'harness/compare': both,
  'harness/fp8': both,
  'harness/limits': [],
  'harness/ceilings': both,
  'harness/faults': both,
  'harness/run': both,
  'harness/resume': [],
  'harness/shards': both,
  'harness/merge': [],
  'harness/damaged_runs': [],
  'harness/nothing_done': [],
  'harness/seeds': [],
  'harness/text': [],
  'harness/sampling': [],
  'harness/trace': [],
  'harness/energy': [],
  'harness/usage': [],
  'harness/benchmark_flags': [],
}

if have_cuda and have_cupti
  test_programs += shared_module(
    'cupti-stand-in',
    'cupti_stand_in.c',
    name_prefix: '',
    include_directories: own_include,
    dependencies: cuda_dep.partial_dependency(compile_args: true),
    link_args: '-Wl,-soname,libcupti.so.' + nvcc.version().split('.')[0],
  )
  test_programs += shared_module(
    'timed',
    'timed.cu',
    name_prefix: '',
    gnu_symbol_visibility: 'hidden',
    cuda_args: header_stamp['tests'],
    dependencies: klab_dep,
    link_language: 'cpp',
  )
  tests += {'harness/cupti': [], 'harness/timers': ['cuda']}
endif
