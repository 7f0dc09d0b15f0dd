aotsym_library(metadata base clr PkgConfig::deflate PkgConfig::xxhash)
