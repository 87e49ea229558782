extended:
  cmd.run:
    - name: echo not-extended >>/log
excluded:
  cmd.run:
    - name: echo excluded >>/log
