# CMake looks in share/ on every system, but in lib64/ or a multiarch folder only on some.
cmake_dir = folders['datadir'] / 'cmake/klab'
ends = [get_option('prefix') / cmake_dir, get_option('prefix') / folders['libdir']]
cmake_settings = {
  'LIBDIR': run_command('realpath', '-ms', '--relative-to', ends, check: true).stdout().strip(),
  'VERSION': meson.project_version(),
}
foreach name : ['klabConfig.cmake', 'klabConfigVersion.cmake']
  configure_file(input: name + '.in', output: name, configuration: cmake_settings, install_dir: cmake_dir)
endforeach
install_data(
  'klabAddModule.cmake',
  'klabRecordCommit.cmake',
  'klabTargets.cmake',
  'klab_build.c.in',
  'record-flags',
  install_dir: cmake_dir,
)
