# How other projects get the libraries: as a subproject, or installed.
meson.override_dependency('klab', klab_dep)
meson.override_find_program('klab', klab)
if with_kernels
  meson.override_dependency('klab-kernels', klab_kernels_dep)
endif
if not standalone
  subdir_done()
endif

meson.add_dist_script(find_program('stamp-commit'))
subdir('cmake')

family_headers = ['bitround.h', 'drift.h', 'elastic.h', 'family.h', 'gfc.h', 'lorenz96.h', 'wave.h']
not_built = with_kernels ? [] : family_headers
not_built += with_kernels and zfp_dep.found() ? [] : ['zfp.h']
install_subdir('../include/klab', install_dir: folders['includedir'], exclude_files: not_built)
configure_file(
  input: 'libklab.conf.in',
  output: 'libklab.conf',
  configuration: library_paths + {
    'COMMAND': relative['libdir to bindir'] / 'klab',
    'INCLUDE': relative['libdir to includedir'],
    'PYTHON': relative['libdir to package'],
    'CASES': with_programs ? 'klab/cases.so' : '',
    'KERNELS': with_kernels ? 'libklab-kernels.a' : '',
    'CUDA_LIBS': for_wheel ? '' : library_paths['CUDA_LIBS'],
  },
  install_dir: folders['libdir'],
)
install_subdir('../plots', install_dir: folders['datadir'] / 'klab', exclude_files: ['embed', 'meson.build'])
install_subdir(
  '../scripts',
  install_dir: folders['datadir'] / 'klab',
  exclude_files: ['cliffs.py', 'figures.py'],
  exclude_directories: ['published'],
)
if for_wheel
  subdir('wheel')
  subdir_done()
endif

install_symlink(
  'klab-against',
  pointing_to: '..' / get_option('datadir') / 'klab/scripts/klab-against',
  install_dir: get_option('bindir'),
)

# Libs has all that a program of cases or kernels needs, so that pkg-config gives it without --static. It is all spelt
# -l, -L or -Xlinker, because nvcc takes neither -fopenmp, -pthread nor -Wl, and a C compiler does not add the C++
# library. The "/." keeps Meson from taking the path for its own, which it strips from a program that it installs.
runtimes = cuda_runtime + system_runtimes

pkgconfig = import('pkgconfig')
pkgconfig.generate(
  name: 'klab',
  description: 'A benchmark harness for CUDA kernels',
  libraries: ['-L${libdir}', '-lklab', '-Xlinker', '-rpath=${libdir}/.', runtimes],
  variables: {'cuda': have_cuda.to_string(), 'plotdir': '${prefix}' / get_option('datadir') / 'klab/plots'},
)
if with_kernels
  pkgconfig.generate(
    name: 'klab-kernels',
    description: 'Tuned CUDA and CPU kernels of scientific programs',
    libraries: ['-L${libdir}', '-lklab-kernels', xxhash_dep, zfp_dep.found() ? [zfp_dep] : [], runtimes],
    variables: {'cuda': have_cuda.to_string(), 'zfp': zfp_dep.found().to_string()},
  )
endif
