tests += {
  'drift/smlm_tables': [],
  'drift/smlm_segments': [],
}
if 'klab-drift' in apps
  tests += {
    'drift/drift_program': both,
    'drift/drift_movies': both,
    'drift/drift_files': [],
  }
  # It makes and reads HDF5 files itself.
  test(
    'drift_formats',
    executable(
      'test_drift_formats',
      'test_drift_formats.c',
      include_directories: own_include,
      link_with: support,
      dependencies: [test_deps, drift_formats_dep],
      link_language: 'cpp',
    ),
    depends: test_programs,
    kwargs: sharing,
  )
endif
