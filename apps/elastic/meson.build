elastic_sources = files(
  'config_file.c',
  'folder.c',
  'halos.c',
  'image.c',
  'image_pgm.c',
  'main.c',
  'material.c',
  'options.c',
  'plot.c',
  'pores.c',
  'results.c',
  'setup.c',
  'slab.c',
  'solve.c',
  'summary.c',
  'team.c',
  mpi_dep.found() ? 'ranks_mpi.c' : 'ranks_none.c',
)
elastic_deps = [jansson_dep, mpi_dep]
foreach format, names : {'png': ['libpng', 'libpng-dev', '>=1.6'], 'tiff': ['libtiff-4', 'libtiff-dev', '>=4.0']}
  reader_dep = dependency(names[0], version: names[2], method: 'pkg-config', required: false, include_type: 'system')
  if reader_dep.found()
    elastic_sources += files('image_' + format + '.c')
    elastic_deps += declare_dependency(dependencies: reader_dep, compile_args: '-DKLAB_HAVE_' + format.to_upper())
  endif
  missing = 'not found (@0@): klab-elastic reads no @1@'.format(names[1], format.to_upper())
  summary('lib' + format, reader_dep.found() ? 'found' : missing)
endforeach
apps += {'klab-elastic': {'sources': [elastic_sources, program_scripts['elastic']], 'dependencies': elastic_deps}}
