# pip shows a build's output only if it fails, so all that a wheel lacks is one error, with its remedy.

# Without this, a machine with a GPU would silently get a klab that cannot use it.
if get_option('cuda').auto() and not have_cuda
  without = 'For a klab without CUDA, give pip --config-settings=setup-args=-Dcuda=disabled.'
  home = run_command('sh', '-c', 'echo "${CUDA_HOME:-/usr/local/cuda}"', check: true).stdout().strip()
  if import('fs').exists(home / 'bin/nvcc')
    error('no working nvcc is on PATH. Put @0@ there.\n@1@'.format(home / 'bin', without))
  elif find_program('nvidia-smi', required: false).found()
    error('building klab for this machine\'s GPU needs the CUDA toolkit. A built wheel does not.\n' + without)
  endif
endif

# Each library's name for pkg-config, and its package.
needed = {
  'benchmark': 'libbenchmark-dev',
  'glib-2.0': 'libglib2.0-dev',
  'jansson': 'libjansson-dev',
  'libelf': 'libelf-dev',
}
if have_cuda
  needed += {'liblz4': 'liblz4-dev', 'libzstd': 'libzstd-dev'}
endif
missing = find_program('pkg-config', required: false).found() ? [] : ['pkg-config']
foreach name, package : needed
  missing += dependency(name, required: false).found() ? [] : [package]
endforeach
missing += cc.has_header('csv.h') ? [] : ['libcsv-dev']
if missing.length() > 0
  error('building klab needs more packages. On Debian or Ubuntu:\n    sudo apt-get install ' + ' '.join(missing))
endif
