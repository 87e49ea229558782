#!yamlex
/from-yamlex:
  file.managed:
    - contents: plain
