# Every grain, with its type, in an SLS file and in a template.
{% macro facts() %}{% include "grains.jinja" %}{% endmacro %}
/facts-sls:
  file.managed:
    - contents: {{ facts() | json }}
/facts-template:
  file.managed:
    - source: salt://grains.jinja
    - template: jinja
