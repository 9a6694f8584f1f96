python = find_program('python3')
python_tests = {
  'cliffs': [files('test_cliffs.py')],
  'figures': [files('test_figures.py')],
  'figures-study': [files('test_study.py')],
  'figures-current': [files('../../scripts/figures.py'), '--check'],
}
if zfp_dep.found() # For klab-lorenz96.
  python_tests += {'figures-programs': [files('test_programs.py')]}
endif
foreach name, words : python_tests
  test(name, python, args: ['-B', words], depends: programs, kwargs: sharing)
endforeach
