find_file(ACCORD_LIBCLC nvptx64--.bc PATHS /usr/lib/clc /usr/share/clc
          DOC "The maths library for NVIDIA GPUs that is used when no CUDA toolkit is found")
if(NOT ACCORD_LIBCLC)
  message(WARNING "libclc was not found, so maths functions in kernels will need a CUDA toolkit. "
                  "To use libclc, give the path of its nvptx64--.bc in -DACCORD_LIBCLC=FILE.")
  set(ACCORD_LIBCLC "")
endif()

add_library(accord_targets STATIC
  cpu/blocks_as_loops.cpp
  cpu/complex_maths.cpp
  cpu/emit_cpu.cpp
  cpu/lane_shapes.cpp
  cpu/lanes.cpp
  cpu/pieces.cpp
  cpu/reductions.cpp
  cpu/schedule.cpp
  cpu/short_rows.cpp
  cpu/thread_tallies.cpp
  cpu/vectorize.cpp
  cpu/wide_indices.cpp
  cpu/widen.cpp
  emit_kernels.cpp
  gpu/block_tallies.cpp
  gpu/columns.cpp
  gpu/device_module.cpp
  gpu/direction.cpp
  gpu/early_loads.cpp
  gpu/flatten.cpp
  gpu/library_calls.cpp
  gpu/maths.cpp
  gpu/schedule.cpp
  gpu/staging.cpp
  gpu/teams.cpp
  gpu/tile.cpp
  gpu/variants.cpp
  gpu/wide_loads.cpp
  meetings.cpp
  tallies.cpp
  ptx/amend.cpp
  ptx/assemble.cpp
  ptx/emit_ptx.cpp
  ptx/predicate_loads.cpp
  ptx/prefetch.cpp
  spirv/assign_address_spaces.cpp
  spirv/bind_atomics.cpp
  spirv/emit_spirv.cpp
  spirv/expand_atomics.cpp
  spirv/expand_intrinsics.cpp
  spirv/finish_flow.cpp
  spirv/flatten_constants.cpp
  spirv/flatten_memory.cpp
  spirv/isolated_tasks.cpp
  spirv/retype.cpp
  spirv/split_aggregates.cpp
  spirv/split_integers.cpp
  spirv/take_turns.cpp
  spirv/translate.cpp
  spirv/verify.cpp
  spirv/widen_booleans.cpp
  spirv/widen_integers.cpp)
target_compile_definitions(accord_targets PRIVATE ACCORD_LIBCLC="${ACCORD_LIBCLC}")
target_link_libraries(accord_targets PUBLIC accord_ir accord_image)

# Builds lib/accord/NAME.bc. It is left unoptimised, as no pass may see it before its target is known.
function(accord_add_device_library name)
  cmake_parse_arguments(PARSE_ARGV 1 library "" "" "SOURCES;FLAGS")
  foreach(source IN LISTS library_SOURCES)
    string(MAKE_C_IDENTIFIER ${source} part)
    add_custom_command(OUTPUT ${part}.bc
      COMMAND ${ACCORD_CLANG} -O2 -Xclang -disable-llvm-passes -ffreestanding -fno-exceptions
              -fno-math-errno -fno-strict-aliasing -Wall -Wextra -Wno-return-type-c-linkage
              $<$<BOOL:${ACCORD_WERROR}>:-Werror> -I${PROJECT_SOURCE_DIR}/src ${library_FLAGS}
              -MD -MF ${part}.d -emit-llvm -c ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${part}.bc
      DEPENDS ${source} DEPFILE ${part}.d COMMAND_EXPAND_LISTS)
    list(APPEND parts ${part}.bc)
  endforeach()
  add_custom_command(OUTPUT ${ACCORD_PRIVATE_DIR}/${name}.bc
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-link ${parts} -o ${ACCORD_PRIVATE_DIR}/${name}.bc
    DEPENDS ${parts})
  add_custom_target(accord_${name}_library DEPENDS ${ACCORD_PRIVATE_DIR}/${name}.bc)
  add_dependencies(accord_targets accord_${name}_library)
endfunction()

accord_add_device_library(gpu SOURCES
  gpu/library/cooperate.cpp gpu/library/maths.cpp gpu/library/services.cpp gpu/library/steps.cpp
  gpu/library/strings.c)
accord_add_device_library(ptx SOURCES ptx/primitives.cpp
  FLAGS --target=nvptx64-nvidia-cuda -march=sm_70 -nogpulib -Xclang -target-feature -Xclang +ptx63)
accord_add_device_library(spirv SOURCES spirv/primitives.cpp)
