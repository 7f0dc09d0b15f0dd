pkg_check_modules(curl REQUIRED libcurl) # only its headers: http.c loads it when it is needed
pkg_check_modules(nettle REQUIRED IMPORTED_TARGET nettle)
aotsym_library(sourcelink image metadata PkgConfig::jansson PkgConfig::nettle ${CMAKE_DL_LIBS})
target_include_directories(sourcelink PRIVATE ${curl_INCLUDE_DIRS})
