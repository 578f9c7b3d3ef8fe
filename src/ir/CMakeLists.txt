add_library(accord_ir STATIC
  analyses.cpp
  extract.cpp
  loop_order.cpp
  markers.cpp
  maths.cpp
  optimize.cpp
  outline.cpp
  parallel_loop.cpp
  pointer_names.cpp
  reduction.cpp
  source.cpp
  straight_code.cpp
  task.cpp
  threads.cpp)
target_link_libraries(accord_ir PUBLIC accord_llvm accord_explain)
