#!pydsl
state("/from-pydsl").file.managed(contents=__grains__["os"])
