list: [b]
