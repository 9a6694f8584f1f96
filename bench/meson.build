# A case is NAME.c, which defines `const klab_case NAME_case`, and a line here.
case_names = [
  'wave_step',
  'lorenz96_tendency',
  'lorenz96_step',
  'bitround',
  'gfc_compress',
  'gfc_decompress',
  'elastic_stress',
  'elastic_displacement',
  'elastic_step',
  'drift_cost',
]
if zfp_dep.found()
  case_names += ['zfp_compress', 'zfp_decompress']
endif

case_sources = files('drift_inputs.c')
case_calls = []
foreach name : case_names
  case_sources += files(name + '.c')
  case_calls += 'f(@0@)'.format(name)
endforeach
settings = configuration_data({'FOR_EACH_CASE(f)': ' '.join(case_calls)})
settings.set_quoted('BUILD_TYPE', get_option('buildtype'))
settings.set_quoted('C_COMPILER', cc.get_id() + ' ' + cc.version())
settings.set_quoted('C_FLAGS', ' '.join(['-O' + level] + c_flags + get_option('c_args')))
settings.set_quoted('CUDA_COMPILER', have_cuda ? 'nvcc ' + nvcc_version : '')
settings.set_quoted('CUDA_FLAGS', have_cuda ? ' '.join(['-O' + level] + cuda_flags + get_option('cuda_args')) : '')
configure_file(output: 'cases.h', configuration: settings)

module_sources = files('module.c')
if get_option('commit') != ''
  module_sources += configure_file(
    input: 'commit.c.in',
    output: 'commit.c',
    configuration: {'VCS_TAG': get_option('commit')},
  )
else
  git = find_program('git', required: false)
  module_sources += vcs_tag(
    input: 'commit.c.in',
    output: 'commit.c',
    command: [git.found() ? 'git' : 'false', 'describe', '--always', '--dirty', '--abbrev=12', '--exclude=*'],
    fallback: '',
  )
endif

peer_deps = []
nvcomp_dir = get_option('nvcomp')
nvcomp_major = 0
if have_cuda
  nvcomp_include = nvcomp_dir == '' ? [] : ['-I' + nvcomp_dir / 'include']
  nvcomp = cc.find_library(
    'nvcomp',
    dirs: nvcomp_dir == '' ? [] : [nvcomp_dir / 'lib', nvcomp_dir / 'lib64'],
    required: nvcomp_dir != '',
  )
  if nvcomp.found() and cc.has_header('nvcomp/version.h', args: nvcomp_include)
    nvcomp_header = '#include <nvcomp/version.h>'
    nvcomp_major = cc.get_define('NVCOMP_VER_MAJOR', prefix: nvcomp_header, args: nvcomp_include).to_int()
  endif
  assert(nvcomp_dir == '' or nvcomp_major >= 6, nvcomp_dir + ' does not hold nvCOMP 6 or later, which the peers need')
  if nvcomp_major >= 6
    case_sources += files('peers/nvcomp.cu')
    peer_deps += declare_dependency(compile_args: nvcomp_include, dependencies: nvcomp)
  endif
endif

shipped_cases = shared_module(
  'cases',
  case_sources,
  module_sources,
  name_prefix: '',
  include_directories: own_include,
  cuda_args: header_stamp['bench'],
  dependencies: [klab_kernels_dep, drift_tables_dep, openmp_dep, peer_deps],
  link_with: klab_lib,
  link_args: '-Wl,--exclude-libs,ALL',
  link_language: 'cpp',
  gnu_symbol_visibility: 'hidden',
  install: standalone,
  install_dir: get_option('libdir') / 'klab',
)
