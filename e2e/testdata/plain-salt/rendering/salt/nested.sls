/nested:
  file.managed:
    - contents: {{ pillar.word }} {{ pillar.extra }}
