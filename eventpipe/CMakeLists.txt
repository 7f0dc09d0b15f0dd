aotsym_library(eventpipe profile image)
