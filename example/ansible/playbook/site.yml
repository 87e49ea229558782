- name: Configure the app
  hosts: app
  gather_facts: false
  tasks:
    - name: Write its settings
      ansible.builtin.template:
        src: app.conf.j2
        dest: /etc/app.conf
        owner: "{{ app_user }}"
        mode: "0640"
