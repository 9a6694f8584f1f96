# The examples see the public headers alone.
examples = [executable('dot', 'dot/dot.c', dependencies: klab_dep, link_language: 'cpp')]
if have_cuda
  examples += executable(
    'saxpy',
    'saxpy/saxpy.cu',
    cuda_args: header_stamp['examples'],
    dependencies: klab_dep,
    link_language: 'cpp',
  )
endif
