file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(aotsym ${sources})
target_link_libraries(aotsym dwarfgen symbolize)
target_link_libraries(aotsym verifier_rules PkgConfig::jansson)
add_subdirectory(verify_worker)
add_subdirectory(sourcelink)
add_subdirectory(stack)
add_subdirectory(debug)
add_subdirectory(trace)
add_subdirectory(heap)

# The build tree has the layout of an installation, so the tool finds its files the same way in both.
set_target_properties(aotsym PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
install(TARGETS aotsym DESTINATION bin)
