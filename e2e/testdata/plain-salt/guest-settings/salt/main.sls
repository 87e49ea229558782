/seen-by-sls:
  file.managed:
    - contents: |
        {% if true %}
{{ grains.id }} {{ opts.id }} {{ opts.hash_type }} {{ pillar.owner }} {{ pillar.get("from_config") }}
        {% endif %}
/seen-by-template:
  file.managed:
    - source: salt://seen.jinja
    - template: jinja
stops-here: test.fail_without_changes
/never: file.managed
