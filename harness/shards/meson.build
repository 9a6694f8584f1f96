harness_sources += files('dealing.c', 'gaps.c', 'launcher.c', 'meeting.c', 'merging.c', 'placement.c', 'sources.c')
