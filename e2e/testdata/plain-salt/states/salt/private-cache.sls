# What Salt keeps in its cache is gone after the run.
/etc/backed-up.conf:
  file.managed:
    - contents: new
    - backup: minion
look:
  cmd.run:
    - name: echo "backups $(find /var/cache/salt -path '*/file_backup/*' -type f | wc -l)" >/facts
/facts-earlier:
  file.managed:
    - contents: __slot__:salt:cp.is_cached(salt://earlier) ~ .
