# The tests compile these themselves. This holds them to the project's warnings.
test_programs += shared_module('fill', 'fill.c', dependencies: klab_dep)
test_programs += shared_module('knobbed', 'knobbed.c', dependencies: klab_dep)
test_programs += shared_module('templated', 'templated.cpp', dependencies: klab_dep)

tests += {
  'modules/sources': [],
  'modules/module_cache': [],
  'modules/built_modules': [],
  'modules/compiled_knobs': [],
}
if have_cuda
  tests += {'modules/cuda_sources': both}
endif
