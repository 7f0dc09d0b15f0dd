add_executable(ask_catalog ask_catalog.c)
target_link_libraries(ask_catalog metadata)
