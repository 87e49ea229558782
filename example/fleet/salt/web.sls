/etc/web.conf:
  file.managed:
    - contents: listen = {{ grains['port'] }}
