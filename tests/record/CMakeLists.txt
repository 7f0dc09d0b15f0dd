add_executable(print_record print_record.c)
target_link_libraries(print_record jit_record PkgConfig::jansson)
