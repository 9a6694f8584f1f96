tests += {
  'compare/error_rates': [],
  'compare/verdicts': [],
  'compare/losses': [],
  'compare/methods': [],
  'compare/saved_files': [],
  'compare/imports': [],
  'compare/ab': both,
  'compare/pairing': both,
  'compare/sharing': [],
  'compare/turns': [],
}
