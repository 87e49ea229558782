{% do salt["grains.setval"]("role", "web") %}
/seen:
  file.managed:
    - contents: {{ [salt["grains.get"]("role"), salt["mine.get"]("*", "test.ping")] | string | json }}
