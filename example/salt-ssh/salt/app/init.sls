{% from "app/map.jinja" import app %}

app-user:
  user.present:
    - name: {{ app.user }}
    - system: true
    - createhome: false

app-settings:
  file.managed:
    - name: /etc/app.conf
    - source: salt://app/files/app.conf.jinja
    - template: jinja
    - user: {{ app.user }}
    - mode: "0600"
    - show_changes: false
    - require:
      - user: app-user
