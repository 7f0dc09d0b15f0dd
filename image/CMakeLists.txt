pkg_check_modules(zlib REQUIRED IMPORTED_TARGET zlib)
aotsym_library(image base stacks PkgConfig::elf PkgConfig::dw PkgConfig::deflate PkgConfig::zlib
               -l:libsupc++.a)
