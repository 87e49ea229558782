owner: {{ grains.id }}
list: [a]
