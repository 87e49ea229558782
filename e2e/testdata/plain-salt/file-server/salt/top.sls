base: {'*': [shop, linked, custom-modules]}
