if(NOT AOTSYM_SANITIZE)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS targets/*.c)
add_library(fuzz_targets OBJECT harness.c surroundings.c ${sources})
target_link_libraries(fuzz_targets PUBLIC jit_record dwarfgen eventpipe agent symbolize)
foreach(function elf_file_open fsync mapping_close mapping_evict mapping_open memory_exhausted
                 sched_getaffinity)
  target_link_options(fuzz_targets INTERFACE LINKER:--wrap=${function}) # see surroundings.c
endforeach()

add_executable(replay replay.c)
target_link_libraries(replay fuzz_targets)

# Only clang can link it; see scripts/fuzz.
add_executable(fuzzer EXCLUDE_FROM_ALL mutator.c)
target_link_libraries(fuzzer fuzz_targets)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
