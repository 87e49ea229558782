{% macro facts() %}{% include "facts.jinja" %}{% endmacro %}
/seen-by-sls:
  file.managed:
    - contents: {{ facts() | json }}
/seen-by-template:
  file.managed:
    - source: salt://facts.jinja
    - template: jinja
