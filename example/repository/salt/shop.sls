/etc/shop.conf:
  file.managed:
    - mode: '0600'
    - contents: |
        database = {{ pillar.database.host }}
        password = {{ pillar.database.password }}
