add_library(jit_record STATIC record.c)
target_link_libraries(jit_record PUBLIC base)

# The library that runs inside the compiler, where no sanitizer can. It brings its own base/memory.h.
file(GLOB sources CONFIGURE_DEPENDS library/*.c)
add_library(recorder MODULE ${sources} ../base/arena.c ../base/buffer.c ../base/map.c)
set_target_properties(recorder PROPERTIES OUTPUT_NAME aotsym-recorder C_VISIBILITY_PRESET hidden
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/aotsym)
target_include_directories(recorder PRIVATE ${xxhash_INCLUDE_DIRS})
# Exceptions unwind through it. Fortified calls are glibc's own, and musl would not load them.
target_compile_options(recorder PRIVATE -fno-sanitize=all -fexceptions -U_FORTIFY_SOURCE)
# Before glibc 2.34, functions that it needs were in these two.
target_link_options(recorder PRIVATE -fno-sanitize=all -Wl,-z,defs,-z,now
                    -Wl,--push-state,--no-as-needed,-l:libdl.so.2,-l:libpthread.so.0,--pop-state)
install(TARGETS recorder DESTINATION lib/aotsym)
