import pytest
import salt.pillar

from packer_salt import run
from packer_salt.output import sensitive

PILLAR = {
    "db": {"host": "here", "password": "pw", "port": 5432, "tls": True, "ca": None},
    "users": [{"name": "ann", "key": "k0"}, {"name": "bob", "key": "k1"}],
    "sets": {"tokens": {"t"}},
    "binary": b"\xffa",
    "odd[1]": "bracket",
    80: "number",
}


@pytest.mark.parametrize(
    "pattern, found",
    [
        ("db:password", ["pw"]),
        ("db", ["5432", "here", "pw"]),
        ("*:pass*", ["pw"]),
        ("users:key", ["k0", "k1"]),
        ("users:1:key", ["k1"]),
        ("sets", ["t"]),
        ("binary", ["\\xffa", "\ufffda"]),
        ("odd[1]", ["bracket"]),
        ("80", ["number"]),
        ("db:tls", []),
    ],
)
def test_a_pattern_covers_all_values_below_its_paths(pattern, found):
    assert sensitive.find(PILLAR, [pattern]) == {"values": found, "matched": [pattern], "complete": True}


@pytest.mark.parametrize("pattern", ["db.password", "DB", "password", "users:2:key"])
def test_a_pattern_that_matches_no_path_is_not_listed(pattern):
    assert sensitive.find(PILLAR, [pattern]) == {"values": [], "matched": [], "complete": True}


def test_a_pillar_with_errors_is_incomplete():
    assert sensitive.find({"a": "x", "_errors": ["y"]}, ["*"]) == {"values": ["x"], "matched": ["*"], "complete": False}


def test_a_value_is_found_below_many_nested_lists():
    value = "deep"
    for _ in range(40):
        value = [value]
    assert sensitive.find({"a": value}, ["a"])["values"] == ["deep"]


def test_all_values_come_with_their_paths():
    assert sensitive.all_values({"a": [{"b": 1}, None]}) == [{"path": ":a:0:b", "value": "1"}]


def render_pillar(opts):
    return salt.pillar.Pillar(opts, opts["grains"], "guest", "base").compile_pillar()


def test_the_plugin_hears_of_a_rendering_before_it_and_gets_the_secrets_after_it(opts, write, plugin):
    write({"pillar/top.sls": "base: {'*': [db]}", "pillar/db.sls": "{password: p{{ 1 + 1 }}, host: here}"})
    sensitive.watch(["password"], run.channel())
    render_pillar(opts)
    assert plugin.messages() == [
        ("pillar", "follows"),
        ("pillar", "begins"),
        ("secrets", '{"values":["p2"],"matched":["password"],"complete":true}'),
    ]


def test_the_plugin_hears_of_a_rendering_that_crashes(opts, plugin, monkeypatch):
    monkeypatch.setattr(salt.pillar.Pillar, "get_top", lambda self: 1 / 0)
    sensitive.watch(["password"], run.channel())
    with pytest.raises(ZeroDivisionError):
        render_pillar(opts)
    assert plugin.texts("pillar") == ["follows", "begins", "failed"]


def test_without_patterns_the_plugin_holds_nothing_back(opts, plugin):
    sensitive.watch([], run.channel())
    render_pillar(opts)
    assert plugin.messages() == []
