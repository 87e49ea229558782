/first:
  file.managed:
    - source: salt://files/word
