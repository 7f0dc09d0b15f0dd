file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(inspect STATIC ${sources})
target_link_libraries(inspect PUBLIC image symbolize PkgConfig::jansson)
