# Only Clang has libFuzzer. Other compilers still compile the target, so that it cannot rot.
fuzz_gfc = static_library('fuzz-gfc', 'gfc_decoder.c', include_directories: own_include)
if cc.get_id() == 'clang'
  executable(
    'fuzz-gfc-decoder',
    link_whole: fuzz_gfc,
    dependencies: klab_kernels_dep,
    link_args: '-fsanitize=fuzzer',
    link_language: 'cpp',
    build_by_default: false,
  )
endif
