aotsym_library(metadata base clr jit_record PkgConfig::deflate PkgConfig::xxhash)
