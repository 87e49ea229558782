base: {'*': [shop, linked]}
