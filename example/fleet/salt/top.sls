base:
  '*':
    - motd
  'G@role:web':
    - web
  'G@role:database':
    - database
