base: {'web-7': [data, more]}
