configure_file(AotSym.targets ${PROJECT_BINARY_DIR}/share/aotsym/AotSym.targets COPYONLY)
install(FILES AotSym.targets DESTINATION share/aotsym)
