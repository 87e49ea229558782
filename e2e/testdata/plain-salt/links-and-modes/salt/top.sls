base: {'*': [linked]}
