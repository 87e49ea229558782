{%- from tpldir ~ "/map.jinja" import settings with context %}
{%- set account = salt["user.info"](settings.user) %}

{{ tpldir }}-package:
  pkg.installed:
    - name: {{ settings.package }}

{%- if settings.own_user %}
{{ tpldir }}-group:
  group.present:
    - name: {{ settings.user }}
    - system: true

{{ tpldir }}-user:
  user.present:
    - name: {{ settings.user }}
    - gid: {{ settings.user }}
    - home: {{ account.get("home", "/home/" ~ settings.user) }}
    {%- for key in ["shell", "fullname", "uid", "expire"] if key in settings %}
    - {{ key }}: {{ settings[key] | json }}
    {%- endfor %}
    - require:
      - group: {{ tpldir }}-group
{%- endif %}
