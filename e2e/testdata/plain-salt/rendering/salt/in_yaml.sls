{% import_yaml "data.yaml" as data %}
/ordered.yaml:
  file.serialize:
    - dataset: {zebra: 1, apple: {2: two, 1: one}, list: [{b: 1, a: 2}]}
/ordered.json:
  file.serialize:
    - serializer: json
    - dataset: {{ data | yaml }}
/binary:
  file.managed:
    - contents: !!binary /wAB
    - contents_newline: false
/context:
  file.managed:
    - source: salt://context.jinja
    - template: jinja
    - mode: "0640"
    - context:
        ports: {443: https, 80: http}
        place: {{ [sls, tpldir, slspath, saltenv, tplfile] | json }}
