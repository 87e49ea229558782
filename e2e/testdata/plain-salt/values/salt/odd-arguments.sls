# A call in an SLS file gets its arguments, and gives its value, whatever their text and type.
{% set odd = ["pa#ss", "^#", " # x", "a=b", "LANG=C ls", "007", "1_000", "yes", "None", "", " ", "{a: 1}", "[1]", "é😀\\", "a\nb\t", "'\"$(id)`id`", "--no-parse=x", "Permission denied", "x" * 200000] %}
/odd-arguments:
  file.managed:
    - contents:
      - {{ salt["mirror.describe"](*odd, text="#", number=1e21, nothing=none, keys={1: (2, 3)}, data="é" | to_bytes) | replace("x" * 200000, "long") | json }}
      - {{ salt.mirror.values() | string | json }}
      - {{ salt["cmd.run_all"]("echo Permission denied >&2; exit 3", python_shell=True).retcode | string | json }}
      - "{{ 'typo.is_installed' in salt }} {{ 'file.read' in salt }}"
