add_library(accord_explain STATIC message.cpp)
