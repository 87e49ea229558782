base: {'*': [on-the-host]}
