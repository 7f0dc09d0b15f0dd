cmake_minimum_required(VERSION 3.20)
project(aotsym VERSION 0.1.0 LANGUAGES C)

option(AOTSYM_SANITIZE "Build with ASan and UBSan, and build the unit tests" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O2 -g") # assertions stay on
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Werror
                    -Wno-missing-field-initializers)
add_compile_definitions(_GNU_SOURCE AOTSYM_VERSION="${PROJECT_VERSION}")
include_directories(${PROJECT_SOURCE_DIR})

if(AOTSYM_SANITIZE)
  add_compile_options(-O1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(deflate REQUIRED IMPORTED_TARGET libdeflate)
pkg_check_modules(dw REQUIRED IMPORTED_TARGET libdw)
pkg_check_modules(elf REQUIRED IMPORTED_TARGET libelf)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

# Makes the current folder's C files a library, which stands on the given ones.
function(aotsym_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

# Each folder depends only on those before it.
add_subdirectory(base)
add_subdirectory(image)
add_subdirectory(metadata)
add_subdirectory(dwarfgen)
add_subdirectory(verifier)
add_subdirectory(cli)
add_subdirectory(msbuild)

add_subdirectory(tests/metadata)
if(AOTSYM_SANITIZE)
  add_subdirectory(tests/unit)
endif()
