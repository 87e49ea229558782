base: {'*': [wrong]}
