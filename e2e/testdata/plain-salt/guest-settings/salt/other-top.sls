base:
  'web-7 and G@tier:front': [main]
