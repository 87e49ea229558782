make-repository /control: cmd.run

# "application" looks for an alternative that "runtime" registers. "lean" turns Recommends off, with a link.
{% set names = ["server", "library", "runtime", "application", "lean", "client"] %}
{% for name in names %}
{{ name }}: pkg.installed
{% endfor %}

{% for name in names %}
/etc/{{ name }}.changed:
  file.touch:
    - onchanges:
      - pkg: {{ name }}
{% endfor %}

# The logs have times, and apt's caches are left stale.
facts:
  cmd.run:
    - name: |
        set -e
        test ! -e /usr/share/made/extras
        mkdir /facts
        cut -d ' ' -f 3- /var/log/dpkg.log >/facts/dpkg
        echo "$(grep -c Dir::State::Lists /var/log/apt/history.log) on a small index" >/facts/history
        rm -r /var/log/apt/* /var/log/dpkg.log /var/log/alternatives.log /var/cache/apt/*.bin
