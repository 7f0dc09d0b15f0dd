aotsym_python()
