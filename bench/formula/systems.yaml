Debian: {shell: /bin/bash, mode: "0644"}
Ubuntu: {shell: /bin/bash, mode: "0640"}
Fedora: {options: {workers: 2}}
Amazon: {options: {workers: 2}}
Debian-12: {options: {workers: 4}}
Ubuntu-24.04: {options: {workers: 4}}
other: {}
