add_executable(verify-worker main.c)
target_link_libraries(verify-worker verifier)
set_target_properties(verify-worker PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/aotsym
  INSTALL_RPATH_USE_LINK_PATH ON) # for a libdwarf outside the system's folders
install(TARGETS verify-worker DESTINATION libexec/aotsym)

add_dependencies(aotsym verify-worker)
