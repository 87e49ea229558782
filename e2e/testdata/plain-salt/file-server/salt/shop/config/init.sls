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
        states {{ salt['cp.list_states']() | sort | join(' ') }}
        top files {{ salt['cp.list_master']() | reject('match', '(shop|sites|modes|leaving|lib|_[a-z]+)/') | sort | join(' ') }}
