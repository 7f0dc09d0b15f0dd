cmake_minimum_required(VERSION 3.20)
project(aotsym VERSION 0.2.0 LANGUAGES C)

option(AOTSYM_SANITIZE "Build with ASan and UBSan, and build the unit tests" OFF)
option(AOTSYM_FIND_RACES "Build with ThreadSanitizer" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O2 -g") # assertions stay on
set(CMAKE_POSITION_INDEPENDENT_CODE ON) # the debuggers load the libraries too
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Werror
                    -Wno-missing-field-initializers -fno-semantic-interposition)
add_compile_definitions(_GNU_SOURCE AOTSYM_VERSION="${PROJECT_VERSION}")
include_directories(${PROJECT_SOURCE_DIR})

if(AOTSYM_SANITIZE)
  add_compile_options(-O1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
elseif(AOTSYM_FIND_RACES)
  add_compile_options(-O1 -fsanitize=thread)
  add_link_options(-fsanitize=thread)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(deflate REQUIRED IMPORTED_TARGET libdeflate)
pkg_check_modules(dw REQUIRED IMPORTED_TARGET libdw)
pkg_check_modules(elf REQUIRED IMPORTED_TARGET libelf)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

# Makes the current folder's C files a library, which stands on the given ones.
function(aotsym_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

# Each folder depends only on those before it.
add_subdirectory(base)
add_subdirectory(clr)
add_subdirectory(stacks)
add_subdirectory(image)
add_subdirectory(jit-recorder)
add_subdirectory(metadata)
add_subdirectory(sourcelink)
add_subdirectory(dwarfgen)
add_subdirectory(verifier)
add_subdirectory(symbolize)
add_subdirectory(profile)
add_subdirectory(eventpipe)
add_subdirectory(agent)
add_subdirectory(inspect)
add_subdirectory(inspect/heap)
add_subdirectory(inspect/library)
add_subdirectory(debugger-core)
add_subdirectory(gdb-plugins)
add_subdirectory(lldb-plugins)
add_subdirectory(cli)
add_subdirectory(msbuild)

if(CMAKE_CROSSCOMPILING OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  return() # the tests run on x64
endif()

# Programs that the end-to-end tests run.
file(GLOB test_folders CONFIGURE_DEPENDS tests/*/CMakeLists.txt)
list(FILTER test_folders EXCLUDE REGEX "/unit/")
foreach(folder ${test_folders})
  get_filename_component(folder ${folder} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
if(AOTSYM_SANITIZE)
  add_subdirectory(tests/unit)
endif()
