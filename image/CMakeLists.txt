aotsym_library(image base stacks PkgConfig::elf PkgConfig::dw PkgConfig::deflate -l:libsupc++.a)
