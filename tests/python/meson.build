# python-NAME is test_NAME.py. An interpreter cannot load a libklab that was built with sanitizers.
python_tests = {
  'python-bench': ['cpu'],
  'python-commands': ['cpu'],
  'python-comparisons': ['cpu'],
  'python-extensions': both,
  'python-frameworks': both,
  'python-planted': both,
  'python-gpu': ['cuda'],
  'torch': both,
}
python_places = [meson.project_build_root() / 'python', klab.full_path()]
foreach name, backends : get_option('b_sanitize') == 'none' ? python_tests : {}
  foreach backend : backends
    test(
      name + (backends.length() > 1 ? '-' + backend : ''),
      find_program('run'),
      args: [python_places, backend, files('test_@0@.py'.format(name.split('-')[-1]))],
      depends: [programs, python_package],
      kwargs: test_settings[backend],
    )
  endforeach
endforeach
