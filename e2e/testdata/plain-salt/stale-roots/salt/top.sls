base: {'*': [main, first]}
