app-user:
  user.present:
    - name: app
    - system: true
    - createhome: false

site-playbook:
  ansible.playbooks:
    - name: site.yml
    - rundir: /srv/salt/playbook
    - ansible_kwargs:
        inventory: inventory.ini
        extra_vars:
          app_user: app
          release: {{ grains['release'] | tojson }}
          built_as: {{ grains['packer']['build_name'] | tojson }}
    - require:
      - user: app-user
