#!pyobjects
with File.directory("/from-pyobjects"):
    File.managed("/from-pyobjects/file", contents=grains("os"))
