aotsym_library(stacks)
