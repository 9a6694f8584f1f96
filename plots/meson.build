plot_scripts = custom_target(
  'plot-scripts',
  input: [
    'bars.gp',
    'common.gp',
    'curves.gp',
    'heatmap.gp',
    'history.gp',
    'knob.gp',
    'occupancy.gp',
    'rate.gp',
    'roofline.gp',
    'sweep.gp',
    'tuning.gp',
  ],
  output: 'scripts.c',
  command: [find_program('embed'), '@OUTPUT@', '@INPUT@'],
)

# Each program has only its own.
program_scripts = {}
foreach name : ['drift', 'elastic', 'lorenz96', 'wave']
  script = custom_target(
    name + '-script',
    input: name + '.gp',
    output: name + '_script.c',
    command: [find_program('embed'), '@OUTPUT@', '@INPUT@'],
  )
  program_scripts += {name: script}
endforeach
