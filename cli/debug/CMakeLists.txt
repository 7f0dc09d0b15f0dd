target_sources(aotsym PRIVATE launch.c)
add_dependencies(aotsym aotsym-inspect)
