smlm_sources = files(
  'columns.c',
  'decimal.c',
  'encoding.c',
  'layout.c',
  'read.c',
  'rows.c',
  'segments.c',
  'totals.c',
  'units.c',
  'write.c',
)
