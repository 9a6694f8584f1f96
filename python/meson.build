# The package is pure Python. Its _location.txt is the way from its folder to libklab.
library_name = 'libklab.so.' + abi

# Each build brings the copy up to date, so that files may come and go.
python_package = custom_target(
  'python-package',
  output: 'package.stamp',
  command: [
    find_program('stage'),
    meson.current_source_dir() / 'klab',
    meson.current_build_dir() / 'klab',
    '../../harness' / library_name,
    '@OUTPUT@',
  ],
  build_always_stale: true,
  build_by_default: standalone,
)
if not standalone
  subdir_done()
endif

install_subdir('klab', install_dir: folders['package'], strip_directory: true, exclude_directories: ['__pycache__'])
configure_file(
  input: 'location.in',
  output: '_location.txt',
  configuration: {'LIBRARY': relative['package to libdir'] / library_name},
  install_dir: folders['package'],
)
