elastic_sources = files(
  'config_file.c',
  'folder.c',
  'halos.c',
  'main.c',
  'material.c',
  'options.c',
  'pgm.c',
  'plot.c',
  'results.c',
  'setup.c',
  'slab.c',
  'solve.c',
  'team.c',
  mpi_dep.found() ? 'ranks_mpi.c' : 'ranks_none.c',
)
apps += {'klab-elastic': {'sources': [elastic_sources, program_scripts['elastic']], 'dependencies': [jansson_dep, mpi_dep]}}
