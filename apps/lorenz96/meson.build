lorenz96_sources = files(
  'answer.c',
  'backend.c',
  'batches.c',
  'codec.c',
  'crew.c',
  'digits.c',
  'draws.c',
  'earlier.c',
  'growth.c',
  'main.c',
  'members.c',
  'model.c',
  'options.c',
  'outputs.c',
  'paths.c',
  'plot.c',
  'pool.c',
  'printing.c',
  'run.c',
  'settings.c',
  'stepper.c',
  'stopwatch.c',
  'study.c',
  'transfers.c',
)
if zfp_dep.found()
  apps += {'klab-lorenz96': {'sources': [lorenz96_sources, program_scripts['lorenz96']], 'dependencies': jansson_dep}}
endif
