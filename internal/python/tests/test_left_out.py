import pytest

from packer_salt import hooks, run
from packer_salt.passes import left_out


def states(ids):
    """Return rendered states, given their ids as words."""
    common = {"state": "test", "fun": "nop", "__sls__": "main", "__env__": "base"}
    return [{"__id__": name, "name": name, **common} for name in ids.split()]


def compare(earlier, now, finished=""):
    return left_out.Comparison(earlier, now, lambda low: low["__id__"] in finished.split())


@pytest.fixture
def runner(minion):
    return minion.render("")[0]


def test_states_go_back_to_their_places(runner):
    for earlier, now, finished, wanted in [
        ("a b c", "a b c", "", "a b c"),
        ("a b c", "c", "", "a b c"),
        ("a b c", "a x c y", "", "a b x c y"),
        ("a b c", "c a", "", "a b c"),
        # A renamed state takes the place of its old form, which stays only if its changes may still count.
        ("a v1 c", "c v2", "", "a v2 c"),
        ("a v1 c", "c v2", "v1", "a v1 v2 c"),
    ]:
        chunks = states(now)
        compare(states(earlier), chunks, finished).put_back(runner, chunks)
        assert [low["__id__"] for low in chunks] == wanted.split()
        assert [low["__id__"] for low in chunks if low.get(left_out.SUPERSEDED)] == finished.split()


@pytest.mark.parametrize(
    "earlier, now, renamed",
    [
        (states("headers-5.10"), states("headers-6.1"), {"headers-5.10": "headers-6.1"}),
        (states("a"), [dict(states("a")[0], name="other")], {"a": "other"}),
        (states("v1 v2"), states("v3 v4"), {"v1": "v3", "v2": "v4"}),
        (states("v1 v2"), states("v3"), {}),
        (states("a"), states("b"), {}),
        (states("v1"), [dict(states("v2")[0], state="cmd")], {}),
    ],
)
def test_a_renamed_state_is_recognised(earlier, now, renamed):
    found = compare(earlier, now)
    assert {found.old[old]["name"]: found.new[new]["name"] for old, new in found.renamed.items()} == renamed


def test_requisites_come_back_and_follow_a_renamed_state(runner):
    earlier, chunks = states("v1 gone kept"), states("v2 kept")
    earlier[1]["require"] = [{"test": "v1"}]
    earlier[2]["onchanges"] = [{"test": "go*"}, {"test": "nowhere"}]
    compare(earlier, chunks).put_back(runner, chunks)
    assert [left_out.requisites(low) for low in chunks] == [
        {},
        {"require": [{"test": "v2"}]},
        {"onchanges": [{"test": "go*"}]},
    ]


if hooks.needed("requisite-graph"):

    def test_renderings_that_do_not_fit_together_are_refused(runner):
        earlier, chunks = states("gone kept"), states("kept")
        earlier[0]["require"] = [{"test": "nowhere"}]
        with pytest.raises(run.Refusal, match="(?s)do not fit in with the new ones: .*nowhere"):
            compare(earlier, chunks).put_back(runner, chunks)


@pytest.mark.parametrize("after_reboot", [False, True])
def test_the_user_hears_of_the_unfinished_states(plugin, after_reboot):
    now = states("v2 same changed")
    now[1]["order"], now[2]["text"] = 5, "new"
    compare(states("done a b c d e f g h i j k l v1 same changed"), now, "done").tell_user(after_reboot)
    assert plugin.texts("note") == [
        "Jinja now leaves out states that have yet to succeed, so they run as first rendered: "
        "a, b, c, d, e, f, g, h, i, j, and 2 more",
        "Jinja has renamed states that have yet to succeed, so only their new form runs: v1",
        *(["After the reboot, Jinja has added or changed: v2, changed"] if after_reboot else []),
    ]
