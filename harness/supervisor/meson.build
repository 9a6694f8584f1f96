harness_sources += files('benchmark_flags.c', 'notes.c', 'options.c', 'supervisor.c', 'turns.c', 'variables.c')
