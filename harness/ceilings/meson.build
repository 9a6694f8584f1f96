harness_sources += files('ceilings.c', 'cpu.c', 'memory.c', 'tensor.c')
if have_cuda
  harness_sources += files('cuda.cu', 'memory_cuda.cu', 'tensor_cuda.c')

  # cuBLASLt is loaded at run time. The build takes only its header, which a small toolkit may lack.
  cublas = configuration_data()
  cublas.set10('KLAB_HAVE_CUBLASLT', cc.has_header('cublasLt.h', args: '-isystem' + toolkit[0]))
  cublas.set_quoted('KLAB_TOOLKIT_LIBRARIES', toolkit[1])
  configure_file(output: 'cublas_config.h', configuration: cublas)
endif
