file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(aotsym PRIVATE ${sources})

set(scripts ${CMAKE_CURRENT_SOURCE_DIR}/completion)
set_source_files_properties(completion.c TARGET_DIRECTORY aotsym PROPERTIES
  OBJECT_DEPENDS "${scripts}/aotsym.bash;${scripts}/aotsym.zsh;${scripts}/aotsym.fish"
  COMPILE_DEFINITIONS SCRIPTS="${scripts}")
install(FILES ${scripts}/aotsym.bash DESTINATION share/bash-completion/completions RENAME aotsym)
install(FILES ${scripts}/aotsym.zsh DESTINATION share/zsh/site-functions RENAME _aotsym)
install(FILES ${scripts}/aotsym.fish DESTINATION share/fish/vendor_completions.d)

if(NOT CMAKE_CROSSCOMPILING) # the command writes its own manual page
  add_custom_command(OUTPUT aotsym.1 DEPENDS aotsym COMMAND aotsym help --format man > aotsym.1)
  add_custom_target(manual-page ALL DEPENDS aotsym.1)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/aotsym.1 DESTINATION share/man/man1)
endif()
