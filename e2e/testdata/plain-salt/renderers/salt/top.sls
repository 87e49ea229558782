base: {'*': [in_yaml, in_json, in_python, in_pyobjects]}
