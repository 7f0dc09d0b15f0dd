file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(eventpipe STATIC ${sources})
target_link_libraries(eventpipe PUBLIC profile)
