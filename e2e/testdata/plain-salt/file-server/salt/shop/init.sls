# How public formulas gather their settings: layers of optional YAML files, lookups in config.get, and a list of
# sources in which the first that exists wins. They also ask which states and files there are.
include: [.settings]
