# States that write beside the minion's configuration change the guest's, by whichever way they find it.
by-opts:
  file.append:
    - name: {{ opts.conf_file }}
    - text: "by_opts: 1"
by-config-get:
  file.append:
    - name: {{ salt["config.get"]("conf_file") }}
    - text: "by_config_get: 1"
by-pillar:
  file.append:
    - name: {{ pillar.conf_file }}
    - text: "by_pillar: 1"
by-slot:
  file.append:
    - name: __slot__:salt:config.get(conf_file)
    - text: "by_slot: 1"
{{ opts.config_dir }}/minion.d/new.conf:
  file.managed:
    - contents: "grains: {written_here: true}"
    - reload_grains: true
{{ opts.pki_dir }}/master_sign.pub:
  file.managed:
    - contents: key
    - makedirs: true
saved:
  grains.present:
    - value: [a, b]
nightly:
  schedule.present:
    - function: test.ping
    - hours: 24
    - offline: true
/seen:
  file.managed:
    - source: salt://seen.jinja
    - template: jinja
