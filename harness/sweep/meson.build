harness_sources += files('ceilings.c', 'cross.c', 'key.c', 'points.c', 'schedule.c', 'selection.c', 'setting.c')
