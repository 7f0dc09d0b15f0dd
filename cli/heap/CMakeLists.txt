target_sources(aotsym PRIVATE heap.c)
target_link_libraries(aotsym heap)
