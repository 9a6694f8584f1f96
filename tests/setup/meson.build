tests += {
  'setup/cpu_names': [],
  'setup/lab': [],
}
if not have_cuda
  subdir_done()
endif

tests += {'setup/mig': [], 'setup/toolkits': []}
host_pointers = executable(
  'test_host_pointers',
  'test_host_pointers.c',
  include_directories: own_include,
  link_with: support,
  link_args: [
    '-Wl,--wrap=cudaDeviceGetAttribute,--wrap=cudaPointerGetAttributes',
    '-Wl,--wrap=klab_cuda_write,--wrap=klab_cuda_compare',
  ],
  dependencies: [test_deps, cuda_dep],
  link_language: 'cpp',
)
foreach backend : both
  test('host_pointers-' + backend, host_pointers, args: backend, kwargs: test_settings[backend])
endforeach
