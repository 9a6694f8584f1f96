tests += {
  'kernels/variants': both,
  'kernels/cpu_choices': [],
  'kernels/wave': both,
  'kernels/lorenz96': both,
  'kernels/bitround': both,
  'kernels/gfc': both,
  'kernels/gfc_damage': both,
  'kernels/gfc_layout': [],
  'kernels/elastic': both,
  'kernels/drift': both,
  'kernels/drift_inputs': both,
  'kernels/huge': ['cuda'],
}
if zfp_dep.found()
  tests += {'kernels/zfp': both}
endif

# Whether this build has the wave's `cluster`, for a GPU that can run it.
builds_clusters = false
foreach arch : cuda_archs
  builds_clusters = builds_clusters or (arch.version_compare('>=90') and nvcc_version.version_compare('>=12.1'))
endforeach
configure_file(output: 'clusters.h', configuration: {'TEST_BUILDS_CLUSTERS': builds_clusters.to_int()})

# The linker routes the library's allocations through this test, which counts them.
drift_allocations = executable(
  'test_drift_allocations',
  'test_drift_allocations.c',
  include_directories: own_include,
  link_with: support,
  link_args: ['-Wl,--wrap=malloc,--wrap=calloc,--wrap=klab_alloc,--wrap=klab_host_alloc'],
  dependencies: test_deps,
  link_language: 'cpp',
)
foreach backend : both
  test('drift_allocations-' + backend, drift_allocations, args: backend, kwargs: test_settings[backend])
endforeach
