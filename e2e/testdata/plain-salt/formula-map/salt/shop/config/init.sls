{%- set tplroot = tpldir.split('/')[0] %}
{%- from tplroot ~ '/map.jinja' import shop with context %}
{{ sls }}-file:
  file.managed:
    - name: {{ shop.folder }}/shop.conf
    - source:
      {%- for folder in [grains.id, grains.os_family, 'default'] %}
      - salt://{{ tplroot }}/files/{{ folder }}/shop.conf
      {%- endfor %}
    - template: jinja
    - makedirs: true
    - context: {tpldir: {{ tpldir }}, tls: {{ shop | traverse('tls:enabled') | to_bool }}}
/settings.yaml:
  file.serialize:
    - dataset: {{ shop | json }}
/facts:
  file.managed:
    - contents: |
        paths {{ slspath }} {{ sls_path }} {{ slsdotpath }} {{ tplfile }} {{ tpldot }}
        cli {{ opts.get('__cli') }} {{ opts | traverse('__master_opts__:__cli', 'alone') }}
        folders {{ salt['cp.list_master_dirs'](prefix='shop/files') }}
        exists {{ salt['slsutil.file_exists']('shop/map.jinja') }} {{ salt['slsutil.findup'](tpldir, 'map.jinja') }}
        rendered {{ salt['slsutil.renderer']('salt://shop/layers/defaults.yaml') | json }}
        serialized {{ salt['slsutil.serialize']('json', shop.ports) }}
        programs {{ salt['cmd.has_exec']('sshd') }} {{ salt['file.dirname'](shop.folder) }}
        states {{ salt['cp.list_states']() | sort | join(' ') }}
        top files {{ salt['cp.list_master']() | reject('match', 'shop/') | sort | join(' ') }}
        guest {{ salt['file.readdir']('/etc/skel') | sort | join(' ') }} {{ salt['file.get_user'](salt['file.join']('/home', 'packer')) }}
        shell {{ salt['cmd.shell']('echo a | tr a b') }} {{ salt['cmd.which']('visudo') }}
        versions {{ salt['pkg.version']('sudo') }} {{ salt['pkg.version_cmp']('1.10', '1.9') }}
