# Links in the trees stay links, to files, folders, SLS files and custom modules. Files keep their modes.
/kept:
  file.recurse:
    - source: salt://sites
    - keep_symlinks: true
/followed:
  file.recurse:
    - source: salt://sites
/modes:
  file.recurse:
    - source: salt://modes
    - file_mode: keep
/key:
  file.managed:
    - source: salt://key
    - mode: keep
/from-pillar:
  file.managed:
    - source: salt://from-pillar
    - mode: keep
/srv/copy/leaving:
  file.recurse:
    - source: salt://leaving
    - file_mode: keep
    - keep_symlinks: true
/facts-links:
  file.managed:
    - contents:
      - {{ pillar.word }}
      - {{ salt['word.get']() }}
      - {{ salt['cp.list_master_symlinks'](prefix='sites') | dictsort | map('join', ' to ') | join(', ') }}
