# Files that the guest already has in the folders of further roots hide no uploaded file.
/first:
  file.managed:
    - source: salt://files/word
