aotsym_library(heap inspect PkgConfig::jansson)
