aotsym_library(symbolize dwarfgen image)
