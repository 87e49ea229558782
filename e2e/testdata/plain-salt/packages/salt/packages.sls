make-repository /control: cmd.run

{% for name in ["server", "library", "client"] %}
{{ name }}: pkg.installed
{% endfor %}

{% for name in ["server", "library", "client"] %}
/etc/{{ name }}.changed:
  file.touch:
    - onchanges:
      - pkg: {{ name }}
{% endfor %}

mkdir /facts; grep -o 'install [a-z ]*$' /var/log/apt/history.log >/facts/history:
  cmd.run

# These logs, backups and caches tell when and how often apt has run.
rm -r /var/log/apt/* /var/log/dpkg.log /var/lib/dpkg/status-old /var/cache/apt/*.bin: cmd.run
