add_library(accord_image STATIC checksum.cpp elf.cpp reader.cpp writer.cpp)
