{%- from tpldir ~ "/map.jinja" import settings with context %}
{%- from tpldir ~ "/sources.jinja" import sources with context %}
{%- set folder = settings.folder ~ "/" ~ tpldir %}

include:
  - .install

{%- for part in ["available", "enabled"] %}
{{ tpldir }}-{{ part }}:
  file.directory:
    - name: {{ folder }}/{{ part }}
    - group: {{ settings.root_group }}
    - makedirs: true
    - require:
      - pkg: {{ tpldir }}-package
{%- endfor %}

{{ tpldir }}-config:
  file.managed:
    - name: {{ folder }}/service.conf
    - source: {{ sources("service.conf.jinja") }}
    - template: jinja
    - mode: {{ settings.mode | json }}
    - context:
        options: {{ settings.options | json }}
    - require:
      - file: {{ tpldir }}-available

{{ tpldir }}-default-site:
  file.absent:
    - name: {{ folder }}/enabled/default

{%- if salt["cmd.has_exec"](settings.shell) %}
{{ tpldir }}-reload:
  cmd.run:
    - name: echo reloaded >>{{ folder }}/stamp
    - onchanges:
      - file: {{ tpldir }}-config
{%- endif %}

{{ tpldir }}-running:
  cmd.run:
    - name: touch {{ folder }}/running
    - unless: test -e {{ folder }}/running
