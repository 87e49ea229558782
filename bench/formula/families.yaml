Debian: {folder: /etc/bench, root_group: root, options: {compress: true}}
RedHat: {folder: /etc/sysconfig, root_group: root, shell: /usr/bin/bash}
Suse: {folder: /etc/sysconfig, root_group: root}
Arch: {folder: /etc/conf.d, root_group: root, shell: /usr/bin/bash}
Alpine: {folder: /etc/conf.d, root_group: root, shell: /bin/ash}
Gentoo: {folder: /etc/conf.d, root_group: root}
FreeBSD: {folder: /usr/local/etc, shell: /bin/csh}
OpenBSD: {folder: /etc, shell: /bin/ksh}
