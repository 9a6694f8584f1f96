harness_sources += files('link.c', 'point.c', 'process.c', 'protocol.c', 'recovery.c', 'row.c', 'setup.c', 'worker.c')
