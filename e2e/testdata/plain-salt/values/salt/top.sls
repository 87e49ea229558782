base: {'*': [options, pillar, odd-arguments, config-paths]}
