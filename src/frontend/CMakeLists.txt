# The grammar needs no Clang, so that it can be fuzzed by itself.
add_library(accord_directive_parser STATIC parser.cpp syntax.cpp)
target_link_libraries(accord_directive_parser PUBLIC accord_llvm accord_explain)

find_library(ACCORD_CLANG_LIBRARY clang-cpp HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
add_library(accord_frontend STATIC
  accumulation.cpp
  atomic.cpp
  builder.cpp
  clauses.cpp
  construct.cpp
  consumer.cpp
  diagnostics.cpp
  inner_pointers.cpp
  jumps.cpp
  kernel_arguments.cpp
  kernel_attributes.cpp
  loops.cpp
  objects.cpp
  pragma.cpp
  print.cpp
  rewriter.cpp
  routines.cpp
  sharing.cpp
  tree.cpp
  uses.cpp)
target_link_libraries(accord_frontend PUBLIC accord_directive_parser ${ACCORD_CLANG_LIBRARY})
