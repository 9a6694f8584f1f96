subdir('tables') # drift_tables_dep

# L-BFGS-B is Fortran, with neither a header nor a pkg-config file. Without it there is no klab-drift.
lbfgsb_dep = cc.find_library('lbfgsb', required: false)
expat_dep = dependency('expat', method: 'pkg-config', required: false)
yaml_dep = dependency('yaml-0.1', method: 'pkg-config', required: false)
hdf5_dep = dependency(
  'hdf5-serial',
  'hdf5',
  version: '>=1.8.9', # For files in memory.
  method: 'pkg-config',
  required: false,
  include_type: 'system',
)
have_picasso = hdf5_dep.found() and yaml_dep.found()

drift_sources = files(
  'beads.c',
  'blocks.c',
  'correlate.c',
  'fine.c',
  'fit.c',
  'input.c',
  'jumps.c',
  'main.c',
  'map.c',
  'minimise.c',
  'movie.c',
  'options.c',
  'outputs.c',
  'pairs.c',
  'placer.c',
  'places.c',
  'plot.c',
  'rapidstorm.c',
  'report.c',
  'runs.c',
  'solve.c',
  'spline.c',
  'spots.c',
  'steps.c',
  'track.c',
)
if have_picasso
  drift_sources += files('metadata.c', 'picasso.c')
endif
drift_formats_dep = declare_dependency(
  compile_args: [
    '-DKLAB_HAVE_EXPAT=@0@'.format(expat_dep.found().to_int()),
    '-DKLAB_HAVE_HDF5=@0@'.format(have_picasso.to_int()),
  ],
  dependencies: [expat_dep, have_picasso ? [hdf5_dep, yaml_dep] : []],
)
if lbfgsb_dep.found()
  drift_deps = [lbfgsb_dep, drift_tables_dep, drift_formats_dep]
  apps += {'klab-drift': {'sources': [drift_sources, program_scripts['drift']], 'dependencies': drift_deps}}
endif
summary('L-BFGS-B', lbfgsb_dep.found() ? 'found' : 'not found (liblbfgsb-dev): klab-drift is not built')
summary('HDF5 and YAML', have_picasso ? 'found' : 'not found (libhdf5-dev, libyaml-dev): no tables of Picasso')
summary('Expat', expat_dep.found() ? 'found' : 'not found (libexpat1-dev): no headers of rapidSTORM')
