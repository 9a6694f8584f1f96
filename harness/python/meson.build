harness_sources += files('callbacks.c', 'cases.c', 'file.c', 'interpreter.c', 'rows.c', 'variant.c')
