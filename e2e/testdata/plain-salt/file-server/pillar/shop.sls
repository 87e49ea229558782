shop:
  lookup: {user: www}
  ports: [443]
  tls: {enabled: 'yes'}
