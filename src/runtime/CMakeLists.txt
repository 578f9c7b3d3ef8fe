# Everything but the C interface, for the tool and the tests to use as well.
add_library(accord_runtime_core STATIC
  directives.cpp
  driver_gate.cpp
  error.cpp
  events.cpp
  grid.cpp
  host.cpp
  listeners.cpp
  machine.cpp
  recording.cpp
  settings.cpp
  checker/block.cpp
  checker/checked_device.cpp
  checker/checked_driver.cpp
  checker/checker.cpp
  checker/findings.cpp
  checker/memory.cpp
  checker/rules.cpp
  checker/timeline.cpp
  data/declared.cpp
  data/overlap.cpp
  data/pieces.cpp
  data/present_table.cpp
  devices/cpu/cpu_device.cpp
  devices/cpu/cpu_launch.cpp
  devices/cpu/schedule.cpp
  devices/cpu/threads.cpp
  devices/cuda/copiers.cpp
  devices/cuda/cuda_driver.cpp
  devices/cuda/replayer.cpp
  devices/cuda/stager.cpp
  devices/opencl/opencl_driver.cpp
  gpu/binder.cpp
  gpu/comparison.cpp
  gpu/context.cpp
  gpu/device_data.cpp
  gpu/geometry.cpp
  gpu/gpu_device.cpp
  gpu/gpu_region.cpp
  gpu/loader.cpp
  gpu/managed_heap.cpp
  gpu/pool.cpp
  gpu/queues.cpp
  gpu/records.cpp
  gpu/root_copies.cpp
  gpu/services.cpp
  gpu/shadow.cpp
  gpu/stepper.cpp
  gpu/tiling.cpp
  modules/cache.cpp
  modules/compiled_file.cpp
  modules/entry_points.cpp
  modules/files.cpp
  modules/program_file.cpp
  modules/repository.cpp
  modules/selection.cpp
  modules/signature.cpp)
target_compile_definitions(accord_runtime_core PUBLIC ACCORD_VERSION="${PROJECT_VERSION}")
target_link_libraries(accord_runtime_core PUBLIC accord_image accord_explain)
set_target_properties(accord_runtime_core PROPERTIES CXX_VISIBILITY_PRESET hidden)

add_library(accord_runtime SHARED
  api/blas.cpp
  api/checked_code.cpp
  api/compared_code.cpp
  api/compiled_code.cpp
  api/data_routines.cpp
  api/device_routines.cpp
  api/kernel_devices.cpp
  api/kernel_events.cpp
  api/kernel_memory.cpp
  api/kernel_modules.cpp
  api/kernel_workspaces.cpp
  api/managed_memory.cpp
  api/matrices.cpp
  api/queue_routines.cpp)
target_include_directories(accord_runtime PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(accord_runtime PRIVATE accord_runtime_core)
# It has threads and exit handlers, so dlclose must leave it loaded.
target_link_options(accord_runtime PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete)
# The search path lets a libomp.so.5 travel beside it, to a machine that has none.
set_target_properties(accord_runtime PROPERTIES OUTPUT_NAME accord SOVERSION 1
  INSTALL_RPATH $ORIGIN LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_source_files_properties(devices/cpu/threads.cpp PROPERTIES
  COMPILE_DEFINITIONS ACCORD_OPENMP="${ACCORD_OPENMP}")

# For -static-libaccord.
add_library(accord_runtime_static STATIC $<TARGET_OBJECTS:accord_runtime>
  $<TARGET_OBJECTS:accord_runtime_core> $<TARGET_OBJECTS:accord_image>
  $<TARGET_OBJECTS:accord_explain>)
set_target_properties(accord_runtime_static PROPERTIES OUTPUT_NAME accord
  ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})

add_library(accord_managed SHARED managed_malloc.cpp)
target_link_libraries(accord_managed PRIVATE accord_runtime)
# Otherwise the compiler turns its calls and its memset back into calls of itself.
target_compile_options(accord_managed PRIVATE -fno-builtin)
set_target_properties(accord_managed PROPERTIES OUTPUT_NAME accord-managed SOVERSION 1
  INSTALL_RPATH $ORIGIN)
