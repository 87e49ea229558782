/etc/security/limits.d/no-core-dumps.conf:
  file.managed:
    - contents: '* hard core 0'
    - makedirs: true
