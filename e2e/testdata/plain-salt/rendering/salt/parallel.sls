# A parallel state runs in a process of its own, with the same grains, pillar and files.
/beside:
  file.managed:
    - source: salt://seen.jinja
    - template: jinja
    - parallel: true
cp /beside /after:
  cmd.run:
    - require: [/beside]
