owner: {{ grains.id }}
