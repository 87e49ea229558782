base:
  '*':
    - tmp
