file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(inspect STATIC ${sources})
target_link_libraries(inspect PUBLIC dwarfgen eventpipe image symbolize PkgConfig::jansson)
