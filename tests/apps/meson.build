tests += {
  'apps/gfc_program': both,
  'apps/gfc_checksum': both,
  'apps/elastic_program': both,
  'apps/elastic_moduli': both,
  'apps/elastic_maps': [],
  'apps/elastic_slabs': both,
  'apps/reruns': [],
}
