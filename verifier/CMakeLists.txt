# libdwarf has had a pkg-config file since 0.1. Debian 12's is older, and has none.
pkg_check_modules(libdwarf QUIET IMPORTED_TARGET libdwarf)
if(NOT libdwarf_FOUND)
  find_path(LIBDWARF_INCLUDE libdwarf.h PATH_SUFFIXES libdwarf REQUIRED)
  find_library(LIBDWARF_LIBRARY dwarf REQUIRED)
  add_library(PkgConfig::libdwarf INTERFACE IMPORTED)
  target_include_directories(PkgConfig::libdwarf INTERFACE ${LIBDWARF_INCLUDE})
  target_link_libraries(PkgConfig::libdwarf INTERFACE ${LIBDWARF_LIBRARY})
endif()

# libdwarf must be linked before image's libdw, which has other functions of the same names.
aotsym_library(verifier PkgConfig::libdwarf image sourcelink ${CMAKE_DL_LIBS})

# The table alone, for a program that links libdw for its own use and so cannot have libdwarf.
add_library(verifier_rules STATIC rules.c)
