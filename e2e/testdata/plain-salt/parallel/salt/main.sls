/beside:
  file.managed:
    - source: salt://seen.jinja
    - template: jinja
    - parallel: true
cp /beside /after:
  cmd.run:
    - require: [/beside]
