# Finds the CUDA toolkit, and the architectures to build for.
have_cuda = add_languages('cuda', required: get_option('cuda'), native: false)
cuda_dep = declare_dependency()
cuda_archs = []
cuda_flags = []
header_stamp = {'base': [], 'bench': [], 'examples': [], 'harness': [], 'kernels': [], 'tests': []}
if not have_cuda
  if get_option('cuda').auto() and find_program('nvcc', required: false).found()
    error('nvcc cannot compile a test program. Most often the host compiler is too new for it:',
      'name an older one, as in NVCC_PREPEND_FLAGS="-ccbin g++-12". -Dcuda=disabled builds the CPU variants alone.')
  endif
  subdir_done()
endif
nvcc = meson.get_compiler('cuda')
nvcc_version = nvcc.version().split()[0]
if nvcc_version.version_compare('<12.0')
  error('klab needs CUDA 12.0 or later, and this nvcc is @0@. Put a newer one first on PATH.'.format(nvcc_version),
    '-Dcuda=disabled builds the CPU variants alone.')
endif

cuda_archs = get_option('gpu_arch')
if cuda_archs == ['auto']
  cuda_archs = []
  smi = find_program('nvidia-smi', required: false)
  if smi.found()
    query = run_command(smi, '--query-gpu=compute_cap', '--format=csv,noheader', check: false)
    foreach capability : query.returncode() == 0 ? query.stdout().split() : []
      arch = capability.replace('.', '')
      if capability.version_compare('>=7.5') and arch not in cuda_archs
        cuda_archs += arch
      endif
    endforeach
  endif
  if cuda_archs.length() == 0
    cuda_archs = ['75', '90']
  endif
endif

# Machine code for each architecture, and its PTX, which the driver compiles for the cards in between and after.
cuda_flags = ['-lineinfo']
numbers = []
known_archs = run_command(nvcc.cmd_array(), '--list-gpu-arch', check: true).stdout().replace('compute_', '').split()
foreach given : cuda_archs
  arch = given.replace('sm_', '').replace('.', '')
  if not arch.version_compare('>=75')
    error('gpu_arch takes architectures from 75 on, such as 80,90; not ' + given)
  endif
  if arch.strip('af') not in known_archs
    nearest = '75'
    foreach known : known_archs
      if known.version_compare('>' + nearest) and known.version_compare('<' + arch)
        nearest = known
      endif
    endforeach
    warning('nvcc @0@ does not know sm_@1@, which will run the PTX of sm_@2@.'.format(nvcc_version, arch, nearest))
    arch = nearest
  endif
  if arch in numbers
    continue
  endif
  numbers += arch
  cuda_flags += ['-gencode=arch=compute_@0@,code=sm_@0@'.format(arch), '-gencode=arch=compute_@0@,code=compute_@0@'.format(arch)]
endforeach
cuda_archs = numbers
# Descriptors name only the fields that they set, and C++ compilers warn of the rest.
add_project_arguments(cuda_flags, '-Xcompiler=-Wno-missing-field-initializers', language: 'cuda')
if not meson.is_subproject() and get_option('cuda_std') == 'none'
  # The project's default is lost if the toolkit was installed after the first configuration.
  add_project_arguments('--std=c++17', language: 'cuda')
endif
if nvcc_version.version_compare('<13')
  # CUDA 12.0 takes a variable template for unused, and its CUB initialises members out of order.
  add_project_arguments('-diag-suppress=177,1719', language: 'cuda')
endif

# The runtime is linked statically, so that one executable runs with or without a driver.
toolkit = run_command(find_program('toolkit-folders'), nvcc.cmd_array(), check: true).stdout().strip().split('\n')
cuda_dep = declare_dependency(
  compile_args: ['-isystem' + toolkit[0]],
  dependencies: [
    cc.find_library('cudart_static', dirs: toolkit[1], static: true),
    cc.find_library('rt', required: false),
    cc.find_library('dl', required: false),
    dependency('threads'),
  ],
)

# Older Mesons do not know which headers a .cu file includes, and would time a stale kernel after one is edited. Reading
# the headers makes a change reconfigure the build, and their hash among the flags makes that recompile.
tracks_cuda_headers = meson.version().split('-')[0].version_compare('>=1.6')
if not tracks_cuda_headers
  fs = import('fs')
  foreach folder : header_stamp.keys()
    headers = run_command('find', '../include', '../base/device', '../' + folder, '-name', '*.h', '-o', '-name', '*.cuh', '-o', '-name', '*.hpp', check: true)
    stamp = ''
    foreach header : headers.stdout().strip().split('\n')
      stamp += fs.read(header) != '' ? fs.hash(header, 'md5').substring(0, 6) : ''
    endforeach
    header_stamp += {folder: ['-DKLAB_HEADER_STAMP=' + stamp]}
  endforeach
endif
