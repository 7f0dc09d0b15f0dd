target_sources(aotsym PRIVATE json.c stack.c target_arguments.c)
target_link_libraries(aotsym inspect)
