# The file states read the tree alike, and leave the same modes, owners and links.
/out:
  file.recurse:
    - source: salt://files
    - template: jinja
    - user: packer
    - dir_mode: "0750"
/out/link:
  file.symlink:
    - target: deep/run
/etc/app.conf:
  file.replace:
    - pattern: ^port.*
    - repl: port = 2
block:
  file.blockreplace:
    - name: /etc/app.conf
    - source: salt://files/deep/run
    - template: jinja
    - append_if_not_found: true
/etc/motd: file.absent
/first-that-exists:
  file.managed:
    - source: [salt://missing, salt://files/deep/run]
as-user:
  cmd.run:
    - name: echo "$HOME $(umask)" >/tmp/as-user
    - runas: packer
