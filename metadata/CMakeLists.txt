aotsym_library(metadata base PkgConfig::deflate PkgConfig::xxhash)
