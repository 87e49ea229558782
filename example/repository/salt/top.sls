base:
  '*':
    - banner
    - shop
hardening:
  '*':
    - limits
