aotsym_library(profile base net stacks PkgConfig::deflate PkgConfig::jansson m)

set(page ${CMAKE_CURRENT_SOURCE_DIR}/flame_graph.html)
set_source_files_properties(flame_graph.c PROPERTIES OBJECT_DEPENDS ${page}
                            COMPILE_DEFINITIONS FLAME_GRAPH_PAGE="${page}")
