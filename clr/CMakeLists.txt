aotsym_library(clr)
