add_executable(random-kernels random_kernels.cpp)
add_executable(random-nests random_nests.cpp random_branches.cpp random_sequences.cpp
  random_steps.cpp)

# libFuzzer must see inside the libraries, so their sources are compiled again.
function(accord_add_fuzzer name)
  add_executable(${name} EXCLUDE_FROM_ALL ${name}.cpp)
  foreach(library IN LISTS ARGN)
    get_target_property(folder ${library} SOURCE_DIR)
    get_target_property(sources ${library} SOURCES)
    list(TRANSFORM sources PREPEND ${folder}/)
    target_sources(${name} PRIVATE ${sources})
  endforeach()
  set(sanitize -fsanitize=fuzzer,address,undefined)
  target_compile_options(${name} PRIVATE -O1 -g -D_GLIBCXX_ASSERTIONS ${sanitize}
    -fno-sanitize-recover=all)
  target_link_options(${name} PRIVATE ${sanitize})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

accord_add_fuzzer(image_fuzzer accord_image)
accord_add_fuzzer(directive_fuzzer accord_directive_parser)
target_link_libraries(directive_fuzzer PRIVATE accord_llvm accord_explain)
