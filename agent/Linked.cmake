# Builds code that is linked into the user's program: once for each processor that has a compiler
# here, never with sanitizers, and with no global name outside `aotsym_` and `__wrap_`.
include_guard(GLOBAL)

# Makes lib/aotsym/linux-ARCH/NAME.o from C files, given relative to the project's root, and
# beside it NAME.wraps, the linker arguments for its wrappers. The target NAME builds them.
# Objects that list the same file share its compilation, if one folder declares them.
function(aotsym_linked_object name)
  if(AOTSYM_SANITIZE)
    return()
  endif()
  # -g1 gives functions and lines, which stacks need. GCC's fuller DWARF has expressions and call
  # sites that llvm-dwarfdump rejects, and would put our variables among the user's.
  set(flags -std=gnu11 -O2 -g1 -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections
      -fno-omit-frame-pointer -fasynchronous-unwind-tables -fno-stack-protector -U_FORTIFY_SOURCE
      -DNDEBUG -D_GNU_SOURCE "-DAOTSYM_VERSION=\"${PROJECT_VERSION}\""
      -I${PROJECT_SOURCE_DIR} -ffile-prefix-map=${PROJECT_SOURCE_DIR}=aotsym
      -Wall -Wextra -Wshadow -Werror -Wno-missing-field-initializers)
  set(finish ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/FinishObject.cmake)
  set(archs x64 arm64)
  set(processors x86_64 aarch64)

  foreach(arch processor IN ZIP_LISTS archs processors)
    if(CMAKE_SYSTEM_PROCESSOR STREQUAL processor)
      set(cc ${CMAKE_C_COMPILER})
      set(nm ${CMAKE_NM})
      set(objcopy ${CMAKE_OBJCOPY})
    else()
      find_program(AOTSYM_CC_${arch} ${processor}-linux-gnu-gcc)
      if(NOT AOTSYM_CC_${arch})
        message(STATUS "No ${processor}-linux-gnu-gcc, so ${name} is not built for linux-${arch}")
        continue()
      endif()
      set(cc ${AOTSYM_CC_${arch}})
      string(REGEX REPLACE "gcc$" "nm" nm ${cc})
      string(REGEX REPLACE "gcc$" "objcopy" objcopy ${cc})
    endif()

    set(objects)
    foreach(source ${ARGN})
      string(MAKE_C_IDENTIFIER ${source} stem)
      set(object ${CMAKE_CURRENT_BINARY_DIR}/${arch}_${stem}.o)
      list(APPEND objects ${object})
      get_source_file_property(is_declared ${object} GENERATED)
      if(NOT is_declared)
        add_custom_command(
          OUTPUT ${object}
          COMMAND ${CMAKE_C_COMPILER_LAUNCHER} ${cc} ${flags} -MD -MT ${object} -MF ${object}.d
                  -c ${PROJECT_SOURCE_DIR}/${source} -o ${object}
          DEPENDS ${PROJECT_SOURCE_DIR}/${source}
          DEPFILE ${object}.d
          COMMENT "Building ${source} for linux-${arch}"
          VERBATIM)
      endif()
    endforeach()

    set(folder lib/aotsym/linux-${arch})
    set(output ${PROJECT_BINARY_DIR}/${folder}/${name})
    add_custom_command(
      OUTPUT ${output}.o ${output}.wraps
      COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/${folder}
      COMMAND ${cc} -r -nostdlib -Wl,--unique=.text.* ${objects} -o ${output}.o
      COMMAND ${CMAKE_COMMAND} -DNM=${nm} -DOBJCOPY=${objcopy} -DNAME=${name} -DOUTPUT=${output}
              -P ${finish}
      DEPENDS ${objects} ${finish}
      VERBATIM)
    list(APPEND outputs ${output}.o)
    install(FILES ${output}.o ${output}.wraps DESTINATION ${folder})
  endforeach()
  add_custom_target(${name} ALL DEPENDS ${outputs})
endfunction()
