"""The options pip_packages and fast_packages."""
