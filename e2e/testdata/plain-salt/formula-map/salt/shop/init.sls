include: [.settings]
