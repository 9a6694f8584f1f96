tests += {
  'occupancy/occupancy_compare': [],
  'occupancy/search': [],
  'occupancy/tune': [],
}
test_programs += executable(
  'tunable',
  'tunable.c',
  include_directories: own_include,
  dependencies: klab_dep,
  link_language: 'cpp',
)

if have_cuda
  tests += {
    'occupancy/cubins': [],
    'occupancy/occupancy': [],
    'occupancy/occupancy_runtime': ['cuda'],
  }
  test_programs += executable(
    'hungry',
    ['hungry.cu', 'kernels.cu', 'namesake.cu'],
    include_directories: own_include,
    cuda_args: header_stamp['tests'],
    dependencies: klab_dep,
    link_language: 'cpp',
  )
  toolkit_config = configuration_data()
  toolkit_config.set_quoted('TEST_NVCC', nvcc.cmd_array()[-1])
  toolkit_config.set('TEST_TOOLKIT', 100 * nvcc_version.split('.')[0].to_int() + nvcc_version.split('.')[1].to_int())
  toolkit_config.set_quoted('TEST_ARCH', 'sm_' + cuda_archs[0])
  configure_file(output: 'toolkit.h', configuration: toolkit_config)
endif
