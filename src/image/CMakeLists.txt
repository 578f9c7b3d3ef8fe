add_library(accord_image STATIC checksum.cpp elf.cpp mapped_file.cpp reader.cpp writer.cpp)
