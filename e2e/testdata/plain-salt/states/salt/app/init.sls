# What public formulas do with accounts, keys, archives, scripts and settings, with sources in the tree.
shop:
  group.present:
    - gid: 2001
  user.present:
    - uid: {{ pillar.users.shop.uid }}
    - gid: 2001
    - date: 20000
    - optional_groups: [sudo, missing]
  ssh_auth.present:
    - user: shop
    - source: salt://{{ slspath }}/files/shop.pub
/home/shop/.ssh/id:
  file.managed:
    - contents_pillar: users:shop:key
    - user: shop
    - mode: '0600'
/opt/app:
  archive.extracted:
    - source: salt://app.tar.gz
    - user: shop
    - group: shop
    - options: --strip-components=1
    - enforce_toplevel: false
salt://app/files/setup:
  cmd.script:
    - template: jinja
    - args: argument
    - runas: shop
/etc/app.ini:
  file.copy:
    - source: /etc/issue
    - mode: '0640'
/etc/shop.ini:
  ini.options_present:
    - sections: {main: {port: 80}}
/etc/sudoers.d/shop:
  file.managed:
    - contents: shop ALL=(ALL) /bin/true
    - mode: '0440'
    - check_cmd: /usr/sbin/visudo -c -f
/etc/shop.d:
  file.recurse:
    - source: salt://{{ slspath }}/files
    - clean: true
    - exclude_pat: '*.pub'
    - template: jinja
    - dir_mode: '0750'
reload:
  module.wait:
    - file.touch:
      - name: /etc/shop.reloaded
    - watch:
      - file: /etc/shop.d
notice:
  test.show_notification:
    - text: Nothing to do on this system.
