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

# The state "early" runs here, as a requisite, though "late" stands before it.
test -e /usr/share/made/early -a ! -e /usr/share/made/late:
  cmd.run:
    - require: [early]
late: pkg.installed
early: pkg.installed

several:
  pkg.installed:
    - names: [one, manual, two]
    - listen_in: [cmd: touch /listened]
# Salt refuses this state, so its package must not come with those before it.
twice:
  pkg.installed:
    - pkgs: [three, three]
none:
  pkg.installed:
    - pkgs: []
announced: pkg.installed
test ! -e /usr/share/made/announced:
  cmd.run:
    - prereq: [pkg: announced]
four: pkg.installed
last:
  pkg.installed:
    - order: last
five: pkg.installed
test ! -e /usr/share/made/last: cmd.run
touch /listened: cmd.wait

# These logs, backups and caches tell when and how often apt has run.
rm -r /var/log/apt/* /var/log/dpkg.log /var/lib/dpkg/status-old /var/cache/apt/*.bin:
  cmd.run:
    - order: last
    - require: [last]
