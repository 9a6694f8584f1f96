tests += {
  'report/concerns': [],
  'report/curves': [],
  'report/page': [],
  'report/plots': [],
  'report/terminal': [],
}
