import re

import pytest

from packer_salt import hooks, run
from packer_salt.output import rendering

LOOP = """\
{% for n in range(20) -%}
user-{{ n }}: test.nop
{% endfor -%}
last:
  test.nop:
    - name: x
   bad: [
"""
MARK = "    <======================"


@pytest.fixture
def errors_of(minion):
    rendering.watch(run.channel())
    return lambda sls: "\n".join(minion.render(sls)[2])


def test_each_file_is_named_as_it_is_rendered(errors_of, write, plugin):
    write({"salt/web/init.sls": "web: test.nop"})
    assert errors_of("include: [web, {base: web}]") == ""
    assert plugin.messages() == [("rendering", "salt://main.sls"), ("rendering", "salt://web/init.sls")]


@pytest.mark.parametrize("old_loader", [False, True] if hooks.needed("old-yaml") else [False])
def test_a_yaml_error_shows_the_lines_as_jinja_has_rendered_them(errors_of, opts, old_loader):
    opts["use_yamlloader_old"] = old_loader
    error = errors_of(LOOP)
    assert "\nWhile rendering salt://main.sls?saltenv=base\n---\nThese are the lines as rendered" in error
    assert re.findall(r"(?m)^ +\d+  .*", error) == [
        "  19  user-18: test.nop",
        "  20  user-19: test.nop",
        "  21  last:",
        "  22    test.nop:",
        "  23      - name: x",
        "  24     bad: [" + MARK,
    ]


def test_a_jinja_error_keeps_salts_lines_and_the_plugin_gets_the_pillar_to_mask_them(errors_of, write, plugin):
    write({"pillar/top.sls": "base: {'*': [db]}", "pillar/db.sls": "db: {token: hush}"})
    error = errors_of("one: test.nop\ntwo: {{ nowhere }}\n")
    assert re.search(r"'nowhere' is undefined.*\nWhile rendering salt://main.sls\?saltenv=base", error)
    assert "These are the lines" not in error
    [values] = plugin.values("pillar-excerpt")
    assert {"path": ":db:token", "value": "hush"} in values


@pytest.mark.parametrize("item, problem", [("null", "is empty"), ("80", "is 80"), ("{base: 1}", 'is {"base": 1}')])
def test_an_include_that_is_no_name_is_an_error_in_its_file(errors_of, item, problem):
    remedy = "give it the name of an SLS, or remove it"
    wanted = f"item 2 of include {problem}; {remedy}\nWhile rendering salt://main.sls"
    assert wanted in errors_of(f"include: [web, {item}]")
