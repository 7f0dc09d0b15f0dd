# Installs the current folder's Python files, and copies them to the same place in the build tree.
function(aotsym_python)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.py)
  foreach(file ${files})
    configure_file(${file} ${PROJECT_BINARY_DIR}/share/aotsym/python/${file} COPYONLY)
    get_filename_component(package ${file} DIRECTORY)
    install(FILES ${file} DESTINATION share/aotsym/python/${package})
  endforeach()
endfunction()

aotsym_python()

# aotsym_core/facts.py reads the table of the runtime's names.
set(facts ${PROJECT_SOURCE_DIR}/clr/facts.def)
configure_file(${facts} ${PROJECT_BINARY_DIR}/share/aotsym/python/aotsym_core/facts.def COPYONLY)
install(FILES ${facts} DESTINATION share/aotsym/python/aotsym_core)
