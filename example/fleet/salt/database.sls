database-user:
  user.present:
    - name: database
    - system: true
    - home: /var/lib/database
    - shell: /usr/sbin/nologin
