# No LLVM here: loading it would cost every compile more than the driver's own work does.
add_library(accord_driver STATIC cuda.cpp link.cpp process.cpp request.cpp spelling.cpp)
target_link_libraries(accord_driver PUBLIC accord_explain accord_image accord_manual)

function(accord_add_driver target name clang)
  add_executable(${target} main.cpp)
  target_link_libraries(${target} PRIVATE accord_driver)
  target_compile_definitions(${target} PRIVATE
    ACCORD_CLANG="${clang}" ACCORD_OPENMP="${ACCORD_OPENMP}" ACCORD_VERSION="${PROJECT_VERSION}")
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name})
endfunction()

accord_add_driver(accord_cc accord-cc ${ACCORD_CLANG})
accord_add_driver(accord_cxx accord-c++ ${ACCORD_CLANGXX})
