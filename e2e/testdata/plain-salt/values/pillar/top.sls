base: {'*': [first, second, config-paths]}
