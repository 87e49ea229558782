{% do salt["test.arg"](pillar.nothing) %}
rendered: test.nop
