aotsym_library(dwarfgen image metadata sourcelink)
