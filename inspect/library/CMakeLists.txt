add_library(aotsym-inspect MODULE isolated.c reports.c session.c statics.c)
target_link_libraries(aotsym-inspect heap)
target_link_options(aotsym-inspect PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--no-undefined)
set_target_properties(aotsym-inspect PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/aotsym)
install(TARGETS aotsym-inspect DESTINATION lib/aotsym)
