/seen:
  file.managed:
    - contents: {{ salt["file.read"]("/nonexistent") | string | json }}
