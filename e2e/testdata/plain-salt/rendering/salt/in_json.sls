#!jinja|json
{"/from-json": {"file.managed": [{"contents": "{{ grains.os }}"}]}}
