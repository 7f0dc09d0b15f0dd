pkg_check_modules(zlib REQUIRED IMPORTED_TARGET zlib)
find_library(zydis Zydis REQUIRED)
aotsym_library(image base stacks PkgConfig::elf PkgConfig::dw PkgConfig::deflate PkgConfig::zlib
               ${zydis} -l:libsupc++.a)
