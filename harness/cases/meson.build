harness_sources += files(
  'axes.c',
  'catalog.c',
  'from_cuda.c',
  'inputs.c',
  'layout.c',
  'needs.c',
  'rebuild.c',
  'tolerance.c',
)
