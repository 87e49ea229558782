# Custom grains, modules, states and utilities, and those in the guest's own extension_modules.
/stamp: stamp.present
/seen:
  file.managed:
    - contents: {{ salt["shout.loud"](grains.rack) }}
