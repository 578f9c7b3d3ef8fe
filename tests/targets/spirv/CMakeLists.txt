find_package(GTest REQUIRED)

add_executable(accord_spirv_tests parts_test.cpp)
set_target_properties(accord_spirv_tests PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(accord_spirv_tests PRIVATE accord_targets GTest::gmock GTest::gtest_main)
add_test(NAME spirv COMMAND accord_spirv_tests --gtest_brief=1)
