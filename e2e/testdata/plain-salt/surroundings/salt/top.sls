base: {'*': [grains, process, on-the-host, calls]}
