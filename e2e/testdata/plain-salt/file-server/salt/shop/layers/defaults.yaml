user: root
ports: [80]
tls: {enabled: false, ciphers: high}
