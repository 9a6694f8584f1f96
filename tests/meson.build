cmocka_dep = dependency('cmocka', required: get_option('tests'))
if not cmocka_dep.found()
  warning('cmocka is not installed, so there are no tests. ./lab test installs it.')
  subdir_done()
endif

test_deps = [cmocka_dep, harness_dep, klab_kernels_dep, zfp_dep, drift_tables_dep, jansson_dep, openmp_dep]
support = static_library('support', 'support/support.c', include_directories: own_include, dependencies: test_deps)
test_env = {
  'KLAB_SOURCE': meson.project_source_root(),
  'KLAB_BUILD': meson.project_build_root(),
  'KLAB_CACHE': meson.current_build_dir() / 'cache',
}

# CPU tests share the cores, so their threads must not spin while they wait. The tests that measure, and those that
# take the whole GPU, run afterwards, one at a time.
sharing = {'suite': 'cpu', 'env': test_env + {'OMP_WAIT_POLICY': 'passive'}, 'timeout': 900}
alone = {'suite': 'cpu', 'env': test_env, 'timeout': 900, 'is_parallel': false, 'priority': -1}
test_settings = {'cpu': sharing, 'cuda': alone + {'suite': 'gpu'}}
measuring = ['compare/ab', 'compare/pairing', 'harness/ceilings']

# The programs that the tests run.
planted_sources = files('harness/planted.c')
if have_cuda
  planted_sources += files('harness/planted.cu')
endif
planted = executable(
  'planted',
  planted_sources,
  include_directories: own_include,
  cuda_args: header_stamp['tests'],
  dependencies: [klab_dep, device_dep],
  link_language: 'cpp',
)
test_programs = [programs, planted, examples]
if have_cuda
  test_programs += shared_module('nvtx_logger', 'harness/nvtx_logger.c', dependencies: cuda_dep)
endif

# FOLDER/NAME is FOLDER/test_NAME.c. It runs once for each back end that it lists, or just once.
both = ['cpu', 'cuda']
tests = {}
subdir('base')
subdir('harness')
subdir('modules')
subdir('checks')
subdir('typed')
subdir('kernels')
subdir('apps')
subdir('setup')
subdir('docs')
subdir('report')
subdir('compare')
subdir('study')
subdir('workflow')
subdir('occupancy')
subdir('profile')
subdir('drift')
subdir('lorenz96')
subdir('wave')
subdir('figures')
subdir('python')

foreach path, backends : tests
  folder = path.split('/')[0]
  name = path.split('/')[1]
  program = executable(
    'test_' + name,
    folder / 'test_' + name + '.c',
    include_directories: own_include,
    link_with: support,
    dependencies: test_deps,
    link_language: 'cpp',
  )
  on_cpu = path in measuring ? alone : sharing
  foreach backend : backends.length() > 0 ? backends : ['']
    test(
      backend == '' ? name : name + '-' + backend,
      program,
      args: backend == '' ? [] : [backend],
      depends: test_programs,
      kwargs: backend == 'cuda' ? test_settings['cuda'] : on_cpu,
    )
  endforeach
endforeach
