harness_sources += files(
  'benchmark_flags.c',
  'notes.c',
  'options.c',
  'rebuilder.c',
  'supervisor.c',
  'turns.c',
  'variables.c',
)
