/stamp: stamp.present
/seen:
  file.managed:
    - contents: {{ salt["shout.loud"](grains.rack) }}
