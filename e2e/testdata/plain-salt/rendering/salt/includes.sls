# The guest's own includes are read, in Salt's order, and minion.d is not if default_include says so.
{% macro facts() %}{% include "facts.jinja" %}{% endmacro %}
/seen-by-sls:
  file.managed:
    - contents: {{ facts() | json }}
/seen-by-template:
  file.managed:
    - source: salt://facts.jinja
    - template: jinja
