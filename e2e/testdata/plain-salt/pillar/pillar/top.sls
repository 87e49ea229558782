base: {'*': [first, second]}
