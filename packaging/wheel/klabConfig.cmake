# Leads find_package(klab) from a Python environment's share/ to the files inside the package.
get_filename_component(_klab_environment "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
file(GLOB _klab_configs
  "${_klab_environment}/lib*/python3*/*-packages/klab/_prefix/share/cmake/klab/klabConfig.cmake")
if(NOT _klab_configs)
  set(klab_FOUND FALSE)
  set(klab_NOT_FOUND_MESSAGE "Set klab_DIR to _prefix/share/cmake/klab in the folder of the Python package klab.")
  return()
endif()
list(GET _klab_configs -1 _klab_config)
include("${_klab_config}")
