# Each folder is a project of its own. They are built here too, for the tests, and see the public headers alone.
examples = [executable('dot', 'dot/dot.c', dependencies: klab_dep, link_language: 'cpp')]
cuda_examples = {
  'saxpy': ['saxpy/saxpy.cu'],
  'rmsnorm': ['rmsnorm/bench.cu', 'rmsnorm/library/rmsnorm.cu'],
  'distinct': ['distinct/distinct.cu'],
}
foreach name, sources : have_cuda ? cuda_examples : {}
  examples += shared_module(
    name,
    sources,
    name_prefix: '',
    gnu_symbol_visibility: 'hidden',
    cuda_args: header_stamp['examples'],
    dependencies: klab_dep,
    link_language: 'cpp',
  )
endforeach

cublas = have_cuda ? cc.find_library('cublas', dirs: toolkit[1], required: false) : dependency('', required: false)
if cublas.found()
  examples += shared_module(
    'gemm',
    'gemm/gemm.cu',
    name_prefix: '',
    gnu_symbol_visibility: 'hidden',
    cuda_args: header_stamp['examples'],
    dependencies: [klab_dep, cublas],
    link_language: 'cpp',
  )
endif
