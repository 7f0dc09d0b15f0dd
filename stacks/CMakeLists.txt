aotsym_library(stacks clr)
