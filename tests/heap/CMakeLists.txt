add_executable(ask_heap ask_heap.c)
target_link_libraries(ask_heap heap)
