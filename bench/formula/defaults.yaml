folder: /opt
root_group: wheel
shell: /bin/sh
mode: "0600"
own_user: false
user: root
options:
  allow: [localhost]
  compress: false
  port: 80
  workers: 1
