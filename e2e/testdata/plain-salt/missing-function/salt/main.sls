{% if salt["typo.is_installed"]("x") %}
/seen: file.managed
{% endif %}
always: test.nop
