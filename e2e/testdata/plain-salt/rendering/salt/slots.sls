# Slots, module.run and a nested state.sls see the running system.
/first:
  file.managed:
    - contents: first
/from-slot:
  file.managed:
    - contents: __slot__:salt:file.read(/first) ~ appended
/from-user:
  file.managed:
    - contents: __slot__:salt:user.info(root).home
/from-pillar:
  file.managed:
    - contents: __slot__:salt:pillar.get(word)
/from-python-template:
  file.managed:
    - source: salt://word.py.template
    - template: py
nested:
  module.run:
    - state.sls:
      - mods: nested
      - pillar: {extra: given}
      - concurrent: true
