# Pillar keeps its types and its order, and each way of reading it agrees.
{% macro facts() %}{% include "pillar.jinja" %}{% endmacro %}
/seen-by-sls:
  file.managed:
    - contents: {{ facts() | json }}
/seen-by-template:
  file.managed:
    - source: salt://pillar.jinja
    - template: jinja
/blob:
  file.managed:
    - contents_pillar: blob
    - contents_newline: false
/serialized.yaml:
  file.serialize:
    - dataset_pillar: app
