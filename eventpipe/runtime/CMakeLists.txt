include(Linked.cmake)

function(sources_in folder out)
  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${folder}/*.c)
  set(${out} ${files} PARENT_SCOPE)
endfunction()

sources_in(${PROJECT_SOURCE_DIR}/stacks stacks)
sources_in(${CMAKE_CURRENT_SOURCE_DIR} common)
sources_in(${CMAKE_CURRENT_SOURCE_DIR}/hooks hooks)
sources_in(${CMAKE_CURRENT_SOURCE_DIR}/feed feed)
sources_in(${CMAKE_CURRENT_SOURCE_DIR}/standalone standalone)

# One for a program with EventSourceSupport, and one for a program without.
aotsym_linked_object(feed ${stacks} ${common} ${hooks} ${feed})
aotsym_linked_object(standalone ${stacks} ${common} ${hooks} ${standalone})
if(TARGET feed)
  add_dependencies(standalone feed) # which compiles the files that they share
endif()

# The same code for the unit tests and the linter.
add_library(runtime STATIC EXCLUDE_FROM_ALL)
list(TRANSFORM feed PREPEND ${PROJECT_SOURCE_DIR}/)
foreach(source ${common} ${hooks} ${standalone})
  target_sources(runtime PRIVATE ${PROJECT_SOURCE_DIR}/${source})
endforeach()
target_link_libraries(runtime PUBLIC stacks m Threads::Threads)
add_library(runtime_feed OBJECT EXCLUDE_FROM_ALL ${feed})
