app:
  apple: 2.5
  list: [b]
