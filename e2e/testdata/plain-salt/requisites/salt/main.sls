include: [other]
exclude: [{id: excluded}]
extend:
  extended:
    cmd.run:
      - name: echo extended >>/log
{% macro log(id) %}
{{ id }}:
  cmd.{{ kwargs.pop("function", "run") }}:
    - name: echo {{ id }} >>/log
{% for key, value in kwargs.items() %}
    - {{ key }}: {{ value | json }}
{% endfor %}
{% endmacro %}
{{ log("last", order="last") }}
{{ log("needs-later", require=[{"test": "changes"}, {"sls": "other"}]) }}
changes: test.succeed_with_changes
quiet: test.succeed_without_changes
fails: test.fail_without_changes
{{ log("on-change", onchanges=["changes"]) }}
{{ log("no-change", onchanges=["quiet"]) }}
{{ log("on-any", onchanges_any=["quiet", "changes"]) }}
{{ log("on-fail", onfail=["fails"]) }}
{{ log("no-fail", onfail=["quiet"]) }}
{{ log("blocked", require=["fails"]) }}
{{ log("either", require_any=["fails", "quiet"]) }}
{{ log("watches", function="wait", watch=[{"test": "chan*"}]) }}
{{ log("listens", function="wait", listen=[{"test": "changes"}]) }}
{{ log("before-file", prereq=[{"file": "/made"}]) }}
/made:
  file.managed:
    - contents: made
    - mode: "0600"
/uses:
  file.managed:
    - use: [{file: /made}]
{{ log("pushed", require_in=[{"test": "quiet"}]) }}
{{ log("unless", unless="true") }}
{{ log("onlyif", onlyif=[{"fun": "file.file_exists", "path": "/made"}]) }}
{{ log("creates", creates="/made") }}
{{ log("checked", check_cmd=["false"]) }}
retried:
  cmd.run:
    - name: echo retried >>/log; test -e /second-try || ! touch /second-try
    - retry: {attempts: 2, interval: 0}
several:
  file.managed:
    - names: [/one, /two]
    - replace: false
