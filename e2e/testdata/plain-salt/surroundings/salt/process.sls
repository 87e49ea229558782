# What a command that a state starts inherits: variables, working folder, umask, input, signals and descriptors.
inherits:
  cmd.script:
    - source: salt://inherits.sh
module:
  file.managed:
    - name: /seen
    - contents: {{ salt["cmd.run"]("pwd", cwd=salt["environ.get"]("HOME")) }} {{ grains.cwd }} {{ grains.username }}
