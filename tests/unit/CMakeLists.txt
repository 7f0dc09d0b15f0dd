pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

# A subfolder tests the library of the same name. Each test_*.c in it is one program, and its
# other C files are helpers that those programs share.
file(GLOB tests CONFIGURE_DEPENDS */test_*.c)
foreach(test ${tests})
  get_filename_component(name ${test} NAME_WE)
  get_filename_component(folder ${test} DIRECTORY)
  get_filename_component(library ${folder} NAME)
  file(GLOB helpers CONFIGURE_DEPENDS ${folder}/*.c)
  list(REMOVE_ITEM helpers ${tests})
  add_executable(${library}_${name} ${test} ${helpers})
  target_link_libraries(${library}_${name} ${library} PkgConfig::cmocka)
endforeach()
