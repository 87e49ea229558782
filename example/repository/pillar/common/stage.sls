stage: development
