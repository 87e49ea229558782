stage: production
