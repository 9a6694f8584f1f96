tests += {
  'report/concerns': [],
  'report/curves': [],
  'report/page': [],
  'report/roofs': [],
  'report/plots': [],
  'report/terminal': [],
}
