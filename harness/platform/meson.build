harness_sources += files(
  'device_cpu.c',
  'launch_counts.c',
  'memory_cpu.c',
  'pages_cpu.c',
  'platform.c',
  'regions_cpu.c',
  'settings.c',
  'timer_clock.c',
  'trace.c',
)
if have_cuda
  harness_sources += files(
    'cupti.c',
    'cupti_library.c',
    'device_cuda.c',
    'flush.cu',
    'memory_cuda.c',
    'nvml.c',
    'occupancy.cu',
    'pages_cuda.c',
    'profiler_cuda.c',
    'regions_cuda.cu',
    'timer_events.c',
  )

  # CUPTI is loaded at run time. The build takes only its headers, which some toolkits keep apart and some lack.
  have_cupti = false
  cupti_libraries = toolkit[1]
  foreach extras : ['', toolkit[0] / '../extras/CUPTI', toolkit[0] / '../../../extras/CUPTI']
    flags = extras == '' ? [] : ['-isystem' + extras / 'include']
    if cc.has_header('cupti_activity.h', args: ['-isystem' + toolkit[0]] + flags)
      have_cupti = true
      cupti_libraries = extras == '' ? toolkit[1] : extras / 'lib64'
      cuda_dep = declare_dependency(compile_args: flags, dependencies: cuda_dep)
      break
    endif
  endforeach
  cupti = configuration_data()
  cupti.set10('KLAB_HAVE_CUPTI', have_cupti)
  cupti.set_quoted('KLAB_CUPTI_LIBRARIES', cupti_libraries)
  configure_file(output: 'cupti_config.h', configuration: cupti)
endif
