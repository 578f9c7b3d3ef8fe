add_library(accord_pipeline STATIC kernel_advice.cpp pipeline.cpp steps.cpp)
target_link_libraries(accord_pipeline PUBLIC accord_passes accord_targets)

add_library(accord_plugin MODULE arguments.cpp clang_module.cpp plugin.cpp)
target_link_libraries(accord_plugin PRIVATE accord_frontend accord_pipeline)
set_target_properties(accord_plugin PROPERTIES
  PREFIX "" OUTPUT_NAME plugin LIBRARY_OUTPUT_DIRECTORY ${ACCORD_PRIVATE_DIR})
