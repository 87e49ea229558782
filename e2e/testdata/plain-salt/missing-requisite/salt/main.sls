/first:
  file.managed:
    - contents: first
/second:
  file.managed:
    - require: [{file: nowhere}]
