# A grain that an SLS file saves counts for the rest of the rendering, and the mine is the guest's own.
{% do salt["grains.setval"]("role", "web") %}
/seen:
  file.managed:
    - contents: {{ [salt["grains.get"]("role"), salt["mine.get"]("*", "test.ping")] | string | json }}
