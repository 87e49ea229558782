# Every option that a template can see, and some that an SLS file and config.get see.
/facts-template:
  file.managed:
    - source: salt://options.jinja
    - template: jinja
/facts-sls:
  file.managed:
    - contents:
{% for name in ["conf_file", "config_dir", "pki_dir", "root_dir", "log_file", "sock_dir", "id", "default_include", "saltenv", "pillarenv", "hash_type", "renderer", "master", "file_client", "test", "file_roots", "cachedir"] %}
      - {{ (name ~ " = " ~ opts.get(name) ~ ", " ~ salt["config.get"](name)) | json }}
{% endfor %}
