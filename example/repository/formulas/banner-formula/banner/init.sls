banner-file:
  file.managed:
    - name: /etc/motd
    - source: salt://banner/motd.jinja
    - template: jinja

banner-announce:
  cmd.run:
    - name: cat /etc/motd
