pkg_check_modules(curl REQUIRED libcurl) # only its headers: http.c loads it when it is needed
aotsym_library(net base ${CMAKE_DL_LIBS})
target_include_directories(net PRIVATE ${curl_INCLUDE_DIRS})
