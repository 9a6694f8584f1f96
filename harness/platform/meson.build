harness_sources += files(
  'device_cpu.c',
  'launch_counts.c',
  'memory_cpu.c',
  'pages_cpu.c',
  'platform.c',
  'regions_cpu.c',
  'settings.c',
  'timer_clock.c',
)
if have_cuda
  harness_sources += files(
    'device_cuda.c',
    'memory_cuda.c',
    'nvml.c',
    'occupancy.cu',
    'pages_cuda.c',
    'profiler_cuda.c',
    'regions_cuda.cu',
    'timer_events.c',
  )
endif
