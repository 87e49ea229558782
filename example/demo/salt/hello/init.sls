# A small web server: its user, its page, its configuration and its service.
{% set hello = pillar['hello'] %}

hello-user:
  user.present:
    - name: {{ hello.user }}
    - system: true
    - home: /var/lib/hello
    - shell: /usr/sbin/nologin

hello-page:
  file.managed:
    - name: /var/lib/hello/index.html
    - contents_pillar: hello:greeting
    - user: {{ hello.user }}
    - require:
      - user: hello-user

hello-config:
  file.managed:
    - name: /etc/hello.conf
    - source: salt://hello/files/hello.conf.jinja
    - template: jinja
    - mode: '0644'

hello-unit:
  file.managed:
    - name: /etc/systemd/system/hello.service
    - source: salt://hello/files/hello.service.jinja
    - template: jinja
    - mode: '0644'

hello-service:
  service.running:
    - name: hello
    - enable: true
    - require:
      - file: hello-page
    - watch:
      - file: hello-config
      - file: hello-unit
