add_executable(print_record print_record.c)
target_link_libraries(print_record jit_record PkgConfig::jansson)

add_library(slot_probe MODULE slot_probe.c ${PROJECT_SOURCE_DIR}/jit-recorder/library/interface.c)
add_library(failing_malloc MODULE failing_malloc.c)
