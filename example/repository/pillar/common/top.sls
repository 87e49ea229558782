base:
  '*':
    - stage
    - database
