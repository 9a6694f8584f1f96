harness_sources += files('link.c', 'point.c', 'process.c', 'protocol.c', 'worker.c')
