aotsym_library(image base PkgConfig::elf PkgConfig::dw PkgConfig::deflate)
