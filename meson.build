project(
  'klab',
  ['c', 'cpp'],
  version: '0.1.0',
  meson_version: '>=0.61',
  default_options: [
    'buildtype=release',
    'b_ndebug=if-release', # Without it, newer Meson compiles CUB's assertions into the kernels.
    'c_std=c17',
    'cpp_std=c++17',
    'cuda_std=c++17',
    'warning_level=2',
  ],
)

cc = meson.get_compiler('c')

# Fused multiply-adds are allowed, as they are by default in CUDA and in GNU C.
# With aligned functions, unrelated code does not move a loop across a cache line and so change its time.
c_flags = ['-D_GNU_SOURCE', '-ffp-contract=fast', '-falign-functions=64']
add_project_arguments(c_flags, '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wvla', language: 'c')

# A parent project gets the libraries that it links, and nothing else built or installed.
standalone = not meson.is_subproject()
for_wheel = get_option('wheel')
with_kernels = get_option('kernels').require(not for_wheel, error_message: 'a wheel holds only the harness').allowed()
with_programs = get_option('programs').disable_auto_if(not standalone).require(
  with_kernels,
  error_message: 'the programs need the kernels',
).allowed()
with_tests = get_option('tests').require(with_programs, error_message: 'the tests need the programs').allowed()

subdir('toolchain') # have_cuda, cuda_dep, cuda_archs, cuda_flags, header_stamp
if for_wheel
  subdir('packaging/requirements')
endif
mpi_dep = dependency('', required: false)
if with_programs
  mpi_dep = dependency('mpi', language: 'c', required: get_option('mpi'), include_type: 'system')
endif

# A parent's standards may be too old for these sources, and in its debug build the ceilings would come out too low.
level = standalone ? get_option('optimization') : '3'
library_options = ['c_std=c17', 'cpp_std=c++17', 'optimization=' + level] + (have_cuda ? ['cuda_std=c++17'] : [])
library_settings = {
  'gnu_symbol_visibility': 'hidden',
  'override_options': standalone ? [] : library_options,
  'build_by_default': standalone,
}

config = configuration_data()
config.set10('KLAB_HAVE_CUDA', have_cuda)
config.set10('KLAB_HAVE_MPI', mpi_dep.found())
config.set_quoted('KLAB_VERSION', meson.project_version())
configure_file(output: 'config.h', configuration: config)

# Installed files find each other by relative paths, so that a copy works under any prefix, and may be moved.
folders = {
  'bindir': get_option('bindir'),
  'libdir': get_option('libdir'),
  'includedir': get_option('includedir'),
  'datadir': get_option('datadir'),
  'package': get_option('datadir') / 'klab/python/klab',
}
if for_wheel
  package = import('python').find_installation(pure: false).get_install_dir() / 'klab'
  folders = {
    'bindir': package / '_prefix/bin',
    'libdir': package / '_prefix/lib',
    'includedir': package / '_prefix/include',
    'datadir': package / '_prefix/share',
    'package': package,
  }
  # NVIDIA's wheels, which PyTorch brings, have the libraries that klab loads at run time.
  nvidia_wheels = have_cuda ? '$ORIGIN/../../../nvidia/cu@0@/lib'.format(nvcc.version().split('.')[0]) : ''
  library_settings += {'install_dir': folders['libdir'], 'install_rpath': nvidia_wheels}
endif
relative = {}
foreach way : ['bindir to libdir', 'libdir to bindir', 'libdir to includedir', 'libdir to package', 'package to libdir']
  ends = [get_option('prefix') / folders[way.split()[0]], get_option('prefix') / folders[way.split()[2]]]
  relative += {way: run_command('realpath', '-ms', '--relative-to', ends, check: true).stdout().strip()}
endforeach

public_include = include_directories('include')
own_include = include_directories('.', 'include')
abi = cc.get_define('KLAB_ABI', prefix: '#include <klab/module.h>', include_directories: public_include)
math_dep = cc.find_library('m', required: false)
openmp_dep = dependency('openmp', language: 'c')

subdir('base')
if with_kernels
  subdir('kernels')
endif
subdir('plots') # plot_scripts
subdir('harness')
subdir('python') # python_package
shipped_cases = []
if with_programs
  subdir('apps') # apps, apps_common_dep, drift_tables_dep
  subdir('bench') # shipped_cases
endif

klab = executable(
  'klab',
  'harness/cli/klab.c',
  include_directories: public_include,
  link_with: klab_lib,
  link_depends: [shipped_cases, python_package], # So that `ninja klab` builds all that it loads.
  install_dir: folders['bindir'],
  install_rpath: '$ORIGIN' / relative['bindir to libdir'],
  install: standalone,
  build_by_default: standalone,
)
subdir('packaging')

summary('CUDA', have_cuda ? 'sm_' + ', sm_'.join(cuda_archs) : 'no toolkit: only the CPU variants are built')
if not with_programs
  subdir_done()
endif

programs = [klab]
foreach name, app : apps
  programs += executable(
    name,
    app['sources'],
    include_directories: own_include,
    dependencies: [klab_kernels_dep, apps_common_dep, openmp_dep, dependency('threads'), app.get('dependencies', [])],
    link_language: 'cpp',
    install: standalone,
  )
endforeach

from_ninja = [files('bench/ninja-bench'), klab, meson.current_build_dir(), meson.current_source_dir()]
run_target('bench', command: from_ninja, depends: programs) # So that it leaves all that the docs go on to use.
run_target('profile', command: [from_ninja, 'profile'])

subdir('examples')
if with_tests
  subdir('tests')
  subdir('tests/fuzz')
endif

summary('MPI', mpi_dep.found() ? mpi_dep.version() : 'not used: klab-elastic runs as one process')
