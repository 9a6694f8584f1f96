# A wheel holds no links, and the way from its package to pip's own bin/ and share/ is not known until it is installed.
configure_file(
  input: 'libklab.so.in',
  output: 'libklab.so',
  configuration: {'LIBRARY': library_name},
  install_dir: folders['libdir'],
)
configure_file(
  input: 'klab.pc.in',
  output: 'klab.pc',
  configuration: {'VERSION': meson.project_version(), 'CUDA': have_cuda.to_string()},
  install_dir: folders['libdir'] / 'pkgconfig',
)
install_data('_against.py', install_dir: folders['package'])

# CMake looks beside the bin/ that is on PATH.
beside_bin = get_option('datadir') / 'share/cmake/klab'
install_data('klabConfig.cmake', install_dir: beside_bin)
configure_file(
  input: '../cmake/klabConfigVersion.cmake.in',
  output: 'klabConfigVersion.cmake',
  configuration: cmake_settings,
  install_dir: beside_bin,
)
