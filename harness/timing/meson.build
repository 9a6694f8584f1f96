harness_sources += files('energy.c', 'new_inputs.c', 'sampler.c', 'stopping.c')
