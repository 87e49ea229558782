/etc/motd:
  file.managed:
    - contents: {{ grains['id'] }} is a {{ grains['role'] }} server in {{ grains['site'] }}.
