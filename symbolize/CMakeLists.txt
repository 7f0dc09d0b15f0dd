aotsym_library(symbolize image)
