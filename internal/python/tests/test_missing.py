import pytest
import salt.loader

from packer_salt.output import missing, results

REASON = "\nThe module shop did not load: it needs libshop"


@pytest.fixture
def functions(opts, write):
    write({"extmods/modules/shop.py": "def __virtual__():\n    return False, 'it needs libshop'\n"})
    return salt.loader.minion_mods(opts)


@pytest.mark.parametrize(
    "error, added",
    [
        ("State 'shop.open' was not found in SLS 'a'", REASON),
        ("State 'shop_user.present' was not found in SLS 'a'", REASON),
        ("'salt.loader.lazy.LazyLoader object' has no attribute 'shop.open'", REASON),
        ("Unavailable function: shop.open.", REASON),
        ("'shop' __virtual__ returned False: it needs libshop", ""),
        ("State 'fiel.managed' was not found in SLS 'a'", ""),
        ("The shop is closed", ""),
    ],
)
def test_an_error_gets_the_reason_why_its_module_did_not_load(functions, error, added):
    errors = [error, 7]
    missing.explain_errors(functions, errors)
    assert errors == [error + added, 7]


def test_a_failed_state_gets_that_reason_too(functions, minion, plugin):
    minion.apply("ann: shop_user.present")
    assert plugin.values("state")[0]["comment"].endswith(REASON)


@pytest.mark.parametrize(
    "succeeded, stderr, explained",
    [
        (False, "sh: 1: salt-call: not found", True),
        (False, "sudo: salt-call: command not found", True),
        (False, "sh: salt-call: inaccessible or not found", True),
        (False, "sh: 1: salt-key: not found", False),
        (True, "sh: 1: salt-call: not found", False),
    ],
)
def test_a_command_that_finds_no_salt_call_is_explained(succeeded, stderr, explained):
    result = {"result": succeeded, "comment": "Command run", "changes": {"stderr": stderr}}
    missing.explain_state({}, result)
    assert ("There is no salt-call on the command's PATH" in results.slim_state("", result)["comment"]) == explained
