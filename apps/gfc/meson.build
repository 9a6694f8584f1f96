gfc_sources = files('compress.c', 'decompress.c', 'earlier.c', 'lane.c', 'main.c', 'options.c', 'pipeline.c')
apps += {'klab-gfc': {'sources': gfc_sources}}
