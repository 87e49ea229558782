inherits:
  cmd.script:
    - source: salt://inherits.sh
module:
  file.managed:
    - name: /seen
    - contents: {{ salt["cmd.run"]("pwd", cwd=salt["environ.get"]("HOME")) }} {{ grains.cwd }} {{ grains.username }}
