include(Linked.cmake)

function(sources_in folder out)
  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${folder}/*.c)
  set(${out} ${files} PARENT_SCOPE)
endfunction()

sources_in(${PROJECT_SOURCE_DIR}/stacks stacks)
sources_in(${CMAKE_CURRENT_SOURCE_DIR} common)
sources_in(${CMAKE_CURRENT_SOURCE_DIR}/hooks hooks)
sources_in(${CMAKE_CURRENT_SOURCE_DIR}/runtime_eventpipe runtime_eventpipe)
sources_in(${CMAKE_CURRENT_SOURCE_DIR}/standalone standalone)
sources_in(${CMAKE_CURRENT_SOURCE_DIR}/profiler profiler)
sources_in(${PROJECT_SOURCE_DIR}/profile/shared profile)
sources_in(${PROJECT_SOURCE_DIR}/eventpipe/format format)
list(APPEND common ${format} profile/shared/sink.c base/unicode.c)

# One for a program with EventSourceSupport, and one for a program without. `feed` is the
# installed name of the first.
aotsym_linked_object(feed ${stacks} ${common} ${hooks} ${runtime_eventpipe})
aotsym_linked_object(standalone ${stacks} ${common} ${hooks} ${standalone})
if(TARGET feed)
  add_dependencies(standalone feed) # which compiles the files that they share
endif()

# The in-process profiler, whose C# is compiled into the user's program.
aotsym_linked_object(profiling ${profiler} ${profile} base/printable.c base/unicode.c)
if(TARGET feed)
  add_dependencies(profiling feed)
endif()
file(GLOB csharp CONFIGURE_DEPENDS profiler/*.cs)
foreach(file ${csharp})
  get_filename_component(name ${file} NAME)
  configure_file(${file} ${PROJECT_BINARY_DIR}/share/aotsym/${name} COPYONLY)
endforeach()
install(FILES ${csharp} DESTINATION share/aotsym)

# The unit tests take the parts that need no runtime. The linter needs the rest listed.
if(AOTSYM_SANITIZE)
  add_library(agent STATIC image_file.c own_memory.c
              records.c request.c protocol.c standalone/stream.c)
  target_link_libraries(agent PUBLIC eventpipe)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
  add_library(agent_linted OBJECT EXCLUDE_FROM_ALL ${sources})
endif()
