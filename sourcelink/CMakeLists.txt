pkg_check_modules(nettle REQUIRED IMPORTED_TARGET nettle)
aotsym_library(sourcelink net image metadata PkgConfig::jansson PkgConfig::nettle)
