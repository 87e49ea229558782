{% if salt["cmd.has_exec"]("salt-call") %}
/facts:
  file.managed:
    - contents: id {{ salt["cmd.run_stdout"]("salt-call --local --out=txt grains.get id").split() | last }}
{% endif %}
/checked:
  file.managed:
    - contents: text
    - check_cmd: salt-call --local file.file_exists
salt-call --local grains.setval role web: cmd.run
touch /asked:
  cmd.run:
    - onlyif: salt-call --local test.true
