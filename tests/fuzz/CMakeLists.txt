add_executable(random-nests random_nests.cpp)
