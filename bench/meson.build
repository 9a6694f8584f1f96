# A case is NAME.c, which defines `const klab_case NAME_case`, and a line here.
case_names = [
  'wave_step',
  'lorenz96_tendency',
  'lorenz96_step',
  'bitround',
  'gfc_compress',
  'gfc_decompress',
  'elastic_stress',
  'elastic_displacement',
  'elastic_step',
]

klab_sources = files('main.c')
case_calls = []
foreach name : case_names
  klab_sources += files(name + '.c')
  case_calls += 'f(@0@)'.format(name)
endforeach
configure_file(output: 'cases.h', configuration: {'FOR_EACH_CASE(f)': ' '.join(case_calls)})

if get_option('commit') != ''
  klab_sources += configure_file(
    input: 'commit.c.in',
    output: 'commit.c',
    configuration: {'VCS_TAG': get_option('commit')},
  )
else
  git = find_program('git', required: false)
  klab_sources += vcs_tag(
    input: 'commit.c.in',
    output: 'commit.c',
    command: [git.found() ? 'git' : 'false', 'describe', '--always', '--dirty', '--abbrev=12', '--exclude=*'],
    fallback: '',
  )
endif
