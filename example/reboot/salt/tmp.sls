# /tmp moves into memory. Programs are using it, so the change waits for a boot.
tmp-in-fstab:
  mount.fstab_present:
    - name: tmpfs
    - fs_file: /tmp
    - fs_vfstype: tmpfs
    - fs_mntops: mode=1777,nosuid,nodev

# Without onchanges, every pass would reboot.
reboot:
  module.run:
    - system.reboot: []
    - onchanges:
      - mount: tmp-in-fstab

tmp-is-in-memory:
  test.fail_without_changes:
    - unless: findmnt --types tmpfs /tmp
    - require:
      - module: reboot
