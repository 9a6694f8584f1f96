harness_sources += files(
  'cache.c',
  'commit.c',
  'compile.c',
  'compiler.c',
  'dependencies.c',
  'fit.c',
  'installation.c',
  'module.c',
  'origin.c',
  'pool.c',
  'shared_object.c',
  'sharing.c',
)
