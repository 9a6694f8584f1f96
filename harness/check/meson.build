harness_sources += files(
  'answer.c',
  'attempt.c',
  'cause.c',
  'compare.c',
  'coverage.c',
  'guarded.c',
  'input.c',
  'inspect.c',
  'mismatch.c',
  'pages_cpu.c',
  'phase.c',
  'poison.c',
  'regions_cpu.c',
  'sample.c',
  'strength.c',
  'trial.c',
)
if have_cuda
  harness_sources += files('pages_cuda.c', 'regions_cuda.cu')
endif
