"""The option fast_packages: pkg.installed states in a row share one transaction of apt."""

import contextlib
import functools
import itertools
import logging
from typing import Any, Callable, Dict, Iterable, Iterator, List, Optional, Set

from packer_salt import apt, apt_plan, disk_waits, hooks, joinable, run
from packer_salt.transaction import Module, Transaction

log = logging.getLogger(__name__)

_transaction: Optional[Transaction] = None
# The tags of the states that have to run by themselves, or that Salt will not run at all.
_left_out: Set[str] = set()


@contextlib.contextmanager
def if_asked() -> Iterator[None]:
    """Speed up the states that are applied within, and leave all that they have installed on the disk."""
    if not run.settings()["fast_packages"]:
        yield
        return
    hooks.wrap("state-call", _call)
    hooks.wrap("module-refresh", _refresh_modules)
    with disk_waits.sync_afterwards():
        yield
    if _transaction:
        raise _out_of_order()


def leave_out(tags: Iterable[str]) -> None:
    _left_out.update(tags)


def under_way() -> bool:
    """Return whether packages are installed whose states have yet to report them."""
    return _transaction is not None


def _out_of_order() -> Exception:
    return run.Refusal("fast_packages: Salt did not run the package states in the expected order; unset the option")


def _refresh_modules(usual: Callable[..., None], runner: Any) -> None:
    """Salt loads all its modules anew after each state that has installed something. Once for all will do."""
    if not _transaction:
        usual(runner)


def _call(usual: Callable[..., Any], runner: Any, low: Any, *args: Any, **kwargs: Any) -> Any:
    global _transaction
    if _transaction and hooks.get("state-tag")(low) != next(iter(_transaction.waiting)):
        raise _out_of_order()
    if low.get("state") != "pkg" or low.get("parallel") or not _uses_apt(runner):
        return usual(runner, low, *args, **kwargs)

    functions = hooks.functions_of_states(runner)
    pkg = Module(*(hooks.unwrapped(functions[f"pkg.{name}"]) for name in Module._fields))
    # Salt also calls states outside a list, and then does not pass the list and the results so far.
    if _transaction or len(args) == 2 and joinable.packages(low):
        functions["pkg.install"] = functools.partial(_install, pkg, runner, low, *args)
        functions["pkg.list_pkgs"] = lambda *args, **kwargs: (_transaction or pkg).list_pkgs(*args, **kwargs)
    try:
        with disk_waits.skipped():
            result = usual(runner, low, *args, **kwargs)
    finally:
        functions["pkg.install"], functions["pkg.list_pkgs"] = pkg.install, pkg.list_pkgs
    if _transaction:
        del _transaction.waiting[hooks.get("state-tag")(low)]
        if not _transaction.waiting:
            _transaction = None
            hooks.get("module-refresh")(runner)
    return result


def _uses_apt(runner: Any) -> bool:
    functions = hooks.functions_of_states(runner)
    if "pkg.install" not in functions or "pkg.installed" not in runner.states:
        return False
    modules = functions["pkg.install"].__module__, runner.states["pkg.installed"].__module__
    for module, ours in zip(modules, hooks.APT_MODULES):
        if module != ours:
            _warn_once(f"only Salt's own modules for apt are made faster, so {module} runs as usual")
            return False
    return True


@functools.lru_cache(maxsize=None)
def _warn_once(text: str) -> None:
    log.warning("fast_packages: %s", text)


def _install(pkg: Module, runner: Any, low: Any, chunks: Any, running: Any, **arguments: Any) -> Any:
    """Stand in for pkg.install, which a state calls only if it lacks a package."""
    global _transaction
    if not _transaction:
        row = [low, *joinable.followers(runner, low, chunks, running)]
        row = list(itertools.takewhile(lambda low: hooks.get("state-tag")(low) not in _left_out, row))
        if len(row) > 1 and _allows_joining(runner):
            if arguments["refresh"]:
                pkg.refresh_db()
                arguments["refresh"] = False
            _transaction = _plan(pkg, runner, row)
        if not _transaction:
            return pkg.install(**arguments)
        _transaction.commit(arguments)
    return _transaction.install(**arguments)


def _allows_joining(runner: Any) -> bool:
    """With the one setting Salt joins states itself. With the other, its apt has variables that ours would lack."""
    for option in ("state_aggregate", "system-environment"):
        if hooks.functions_of_states(runner)["config.option"](option):
            _warn_once(f"Salt's option {option} is set, so no states are joined")
            return False
    return True


def _plan(pkg: Module, runner: Any, row: List[Dict[str, Any]]) -> Optional[Transaction]:
    # A state that refreshes the package lists starts a new row.
    refreshes = hooks.get("pending-refresh")
    row = [row[0], *itertools.takewhile(lambda low: not refreshes(runner.opts, low.get("refresh")), row[1:])]
    tags = [hooks.get("state-tag")(low) for low in row]
    recommends = row[0].get("install_recommends")
    options = [] if recommends is None else ["-o", f"APT::Install-Recommends={int(recommends)}"]
    try:
        shares = apt_plan.plan([joinable.packages(low) for low in row], pkg.list_pkgs(), options)
    except (apt.CommandError, OSError) as error:
        log.info("fast_packages: %s", error)
        # Salt waits for apt's lock. Any other failure, such as that of a download, would come again.
        if "Could not get lock" not in str(error):
            leave_out(tags)
        return None
    return Transaction(pkg, tags, shares) if shares else None
