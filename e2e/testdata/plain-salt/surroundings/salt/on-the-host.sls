# What differs because salt-ssh renders on the host. A variable that a call sets is kept all the same.
{% do salt["environ.setval"]("SET_BY_SLS", "kept") %}
/facts:
  file.managed:
    - contents:
      - pillar sees the guest {{ pillar.sees_guest }}
      - external pillar {{ pillar.get("external") }}
      - variable {{ salt["environ.get"]("SET_BY_SLS", "lost") }}
      - sdb {{ salt["config.get"]("login") == "packer" }}
      - defined {{ salt["no.such"] is defined }}
echo "salt-call $(command -v salt-call || echo none)" >>/facts: cmd.run
touch /made-by-a-state: cmd.run
/facts-later:
  file.managed:
    - source: salt://later.jinja
    - template: jinja
