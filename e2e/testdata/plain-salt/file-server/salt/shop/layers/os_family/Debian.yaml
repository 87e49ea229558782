folder: /etc/{{ tplroot }}-{{ grains.os_family | lower }}
