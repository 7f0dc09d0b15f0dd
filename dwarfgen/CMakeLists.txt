find_library(zydis Zydis REQUIRED)
aotsym_library(dwarfgen image metadata sourcelink ${zydis})
