/wrong: file.managed
