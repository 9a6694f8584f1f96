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
  'harness/usage': [],
  'harness/benchmark_flags': [],
}
