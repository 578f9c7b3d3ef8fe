add_executable(accord_link main.cpp)
target_link_libraries(accord_link PRIVATE accord_pipeline)
set_target_properties(accord_link PROPERTIES
  OUTPUT_NAME accord-link RUNTIME_OUTPUT_DIRECTORY ${ACCORD_PRIVATE_DIR})
