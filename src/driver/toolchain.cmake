# Makes a CMake project build with Accord. Give this file to `cmake --toolchain`.

get_filename_component(accord_bin "${CMAKE_CURRENT_LIST_DIR}/../../bin" ABSOLUTE)
set(CMAKE_C_COMPILER "${accord_bin}/accord-cc")
set(CMAKE_CXX_COMPILER "${accord_bin}/accord-c++")

# CMake takes Accord for Clang, and its FindOpenACC tries no flag for Clang.
set(OpenACC_C_FLAGS -acc CACHE STRING "C flags for OpenACC")
set(OpenACC_CXX_FLAGS -acc CACHE STRING "C++ flags for OpenACC")
