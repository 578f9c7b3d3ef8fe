find_package(GTest REQUIRED)
find_program(ACCORD_PTXAS ptxas PATHS /usr/local/cuda/bin)
find_path(ACCORD_CUDA_INCLUDE cuda.h PATHS /usr/local/cuda/include)

# Nothing here belongs in bin/ or lib/, least of all a library that passes for NVIDIA's driver.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/stand-in)
include_directories(.)
# Optimising the tests would take longer than running them.
add_compile_options(-O0)
add_compile_definitions(
  SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  TEST_BUILD_DIR="${CMAKE_CURRENT_BINARY_DIR}"
  STAND_IN_DIR="${CMAKE_LIBRARY_OUTPUT_DIRECTORY}"
  ACCORD_TOOLS_DIR="${ACCORD_TOOLS_DIR}")

add_library(accord_stand_in SHARED support/stand_in.cpp)
set_target_properties(accord_stand_in PROPERTIES OUTPUT_NAME cuda SOVERSION 1)

add_library(accord_opencl_stand_in SHARED support/opencl_stand_in.cpp)
target_link_libraries(accord_opencl_stand_in PRIVATE accord_stand_in)
set_target_properties(accord_opencl_stand_in PROPERTIES OUTPUT_NAME OpenCL SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/opencl-stand-in)

foreach(name foreign increment)
  add_custom_command(OUTPUT ${name}.spv DEPENDS support/${name}.cl
    COMMAND ${ACCORD_CLANG} -c --target=spirv64v1.2 -cl-std=CL2.0 -O1 -o ${name}.spv
            ${CMAKE_CURRENT_SOURCE_DIR}/support/${name}.cl)
endforeach()

add_library(accord_test_support STATIC support/compiled.cpp support/process.cpp
  foreign.spv increment.spv)
target_link_libraries(accord_test_support
  PUBLIC accord_runtime accord_runtime_core accord_stand_in GTest::gmock)

add_executable(accord_managed_program managed_program.cpp)
target_link_libraries(accord_managed_program PRIVATE accord_managed accord_test_support)

add_executable(accord_runtime_tests
  cpu_test.cpp
  data_test.cpp
  device_test.cpp
  endurance_test.cpp
  event_test.cpp
  failing_driver_test.cpp
  image_test.cpp
  launch_test.cpp
  loading_test.cpp
  module_test.cpp
  parts_test.cpp
  region_test.cpp
  saving_test.cpp
  shapes_test.cpp
  step_test.cpp
  tool_test.cpp
  variant_test.cpp
  vendor_headers_test.cpp)
target_link_libraries(accord_runtime_tests PRIVATE accord_test_support GTest::gtest_main)
# A setuid program may not find its libraries through $ORIGIN.
set_target_properties(accord_runtime_tests PROPERTIES BUILD_RPATH_USE_ORIGIN OFF)
add_dependencies(accord_runtime_tests accord_tool accord_managed_program accord_opencl_stand_in)
target_compile_definitions(accord_runtime_tests PRIVATE
  ACCORD_TOOL="$<TARGET_FILE:accord_tool>"
  OPENCL_STAND_IN="$<TARGET_FILE:accord_opencl_stand_in>"
  MANAGED_PROGRAM="$<TARGET_FILE:accord_managed_program>"
  ACCORD_CLANG="${ACCORD_CLANG}"
  ARCHIVER="${CMAKE_AR}"
  PTXAS="${ACCORD_PTXAS}")
set_source_files_properties(vendor_headers_test.cpp PROPERTIES COMPILE_OPTIONS
  "-idirafter${ACCORD_CUDA_INCLUDE};-idirafter${ACCORD_TOOLS_DIR}/opencl/include")
add_test(NAME runtime COMMAND accord_runtime_tests --gtest_brief=1)
