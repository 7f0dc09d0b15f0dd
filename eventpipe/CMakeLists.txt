file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(eventpipe STATIC ${sources} runtime/utf16.c)
target_link_libraries(eventpipe PUBLIC profile image)

# The in-process profiler. Linked code is built without this project's definitions.
include(runtime/Linked.cmake)
file(CONFIGURE OUTPUT sentry.c
     CONTENT "#define AOTSYM_VERSION \"${PROJECT_VERSION}\"\n#include \"profile/core/sentry.c\"\n")
file(RELATIVE_PATH sentry ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR}/sentry.c)
file(GLOB linked CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} in_process/*.c
     ${PROJECT_SOURCE_DIR}/profile/core/*.c)
list(REMOVE_ITEM linked profile/core/sentry.c)
aotsym_linked_object(profiling ${linked} ${sentry} base/printable.c)
