kernel_sources = files(
  'bitround/bitround.c',
  'bitround/cpu.c',
  'bitround/reference.c',
  'common/handle.c',
  'drift/cpu_cloud.c',
  'drift/cpu_columns.c',
  'drift/cpu_grouping.c',
  'drift/drift.c',
  'drift/inputs.c',
  'drift/reference.c',
  'drift/room.c',
  'elastic/cpu_rows.c',
  'elastic/cpu_stress.c',
  'elastic/cpu_wavefront.c',
  'elastic/elastic.c',
  'elastic/problem.c',
  'elastic/reference.c',
  'gfc/checksum.c',
  'gfc/cpu_compress.c',
  'gfc/cpu_decompress.c',
  'gfc/gfc.c',
  'gfc/layout.c',
  'gfc/reference.c',
  'lorenz96/cpu_step.c',
  'lorenz96/cpu_tendency.c',
  'lorenz96/lorenz96.c',
  'lorenz96/reference.c',
  'wave/cpu_rows.c',
  'wave/cpu_wavefront.c',
  'wave/reference.c',
  'wave/wave.c',
)
if have_cuda
  kernel_sources += files(
    'bitround/kernels.cu',
    'drift/baseline.cu',
    'drift/cuts.cu',
    'drift/grouping.cu',
    'drift/order.cu',
    'drift/pieces.cu',
    'drift/slots.cu',
    'drift/sorting.cu',
    'drift/tiles.cu',
    'elastic/baseline.cu',
    'elastic/columns.cu',
    'elastic/packed.cu',
    'elastic/peaks.cu',
    'elastic/strips.cu',
    'gfc/baseline.cu',
    'gfc/baseline_frame.cu',
    'gfc/compress.cu',
    'gfc/crew.cu',
    'gfc/decompress.cu',
    'gfc/single.cu',
    'lorenz96/baseline.cu',
    'lorenz96/tendency.cu',
    'lorenz96/tiles.cu',
    'lorenz96/warps.cu',
    'wave/baseline.cu',
    'wave/cluster.cu',
    'wave/columns.cu',
    'wave/relay.cu',
    'wave/resident.cu',
    'wave/strips.cu',
    'wave/tiles.cu',
  )
endif

# Only a libzfp that writes the streams of klab's own kernels can be their reference. Its header is tried last, since
# older Mesons never forget that one was missing.
zfp_dep = cc.find_library('zfp', required: false)
zfp_check = '#include <zfp.h>\n_Static_assert(ZFP_VERSION >= 0x55 && ZFP_CODEC == 5, "");'
if zfp_dep.found() and not cc.compiles(zfp_check, name: 'zfp is 0.5.5 or later, with codec 5')
  zfp_dep = dependency('', required: false)
endif
if zfp_dep.found()
  kernel_sources += files('zfp/libzfp.c', 'zfp/zfp.c')
  if have_cuda
    kernel_sources += files('zfp/baseline.cu', 'zfp/runs.cu', 'zfp/word.cu')
  endif
endif
without_zfp = 'not found (libzfp-dev, 0.5.5 or later): ZFP and klab-lorenz96 are not built'
summary('libzfp', zfp_dep.found() ? 'found' : without_zfp)

xxhash_dep = dependency('libxxhash', version: '>=0.8.0')
xxhash_dispatches = cc.has_function('XXH3_64bits_dispatch', prefix: '#include <xxh_x86dispatch.h>', dependencies: xxhash_dep)

kernels_lib = static_library(
  'klab-kernels',
  kernel_sources,
  include_directories: own_include,
  c_args: xxhash_dispatches ? ['-DKLAB_XXHASH_DISPATCHES'] : [],
  cuda_args: header_stamp['kernels'],
  dependencies: [device_dep, openmp_dep, zfp_dep, xxhash_dep],
  pic: true,
  install: standalone,
  kwargs: library_settings,
)
klab_kernels_dep = declare_dependency(link_with: kernels_lib, dependencies: device_dep)
