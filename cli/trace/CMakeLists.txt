file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(aotsym PRIVATE ${sources})
target_link_libraries(aotsym eventpipe)
