aotsym_library(base PkgConfig::xxhash Threads::Threads)
