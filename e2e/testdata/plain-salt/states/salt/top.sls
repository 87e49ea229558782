base: {'*': [files, app, main, first, private-cache]}
