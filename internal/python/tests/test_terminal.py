import pytest

from packer_salt.output import log, terminal


@pytest.mark.parametrize(
    "pieces, shown",
    [
        (["with hush-", "pillar\nnext"], ["    with hush-pillar"]),
        (["10%\r20%\r"], ["    10%", "    20%"]),
        (["one\r\n \r\n"], ["    one"]),
        (["x" * 5000 + "\n"], ["    " + "x" * 2048 + " [904 characters left out] " + "x" * 2048]),
    ],
)
def test_only_whole_lines_are_shown(plugin, pieces, shown):
    lines = terminal._Lines()
    for piece in pieces:
        lines.write(piece)
        lines.flush()
    assert plugin.texts("note") == shown


def test_nothing_is_shown_of_a_state_with_no_log(plugin, monkeypatch):
    monkeypatch.setattr(log, "muted", True)
    terminal._Lines().write("hush\n")
    assert plugin.messages() == []


def test_a_command_with_use_vt_is_shown_up_to_its_last_words(minion, plugin):
    minion.apply("slow: {cmd.run: [{name: 'echo step one; printf last >&2'}, {use_vt: true}]}")
    assert sorted(plugin.texts("note")) == ["    last", "    step one"]
