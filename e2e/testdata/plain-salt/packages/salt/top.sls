base: {'*': [packages]}
