harness_sources += files('new_inputs.c', 'rig.c', 'rig_cpu.c', 'sampler.c', 'stopping.c')
if have_cuda
  harness_sources += files('census.c', 'nvml.c', 'occupancy.cu', 'rig_cuda.c')
endif
