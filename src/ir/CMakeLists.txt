add_library(accord_ir STATIC
  analyses.cpp
  extract.cpp
  markers.cpp
  maths.cpp
  optimize.cpp
  parallel_loop.cpp
  pointer_names.cpp
  reduction.cpp
  source.cpp
  task.cpp
  threads.cpp)
target_link_libraries(accord_ir PUBLIC accord_llvm accord_explain)
