"""The option fast_packages: pkg.installed states in a row share one transaction of apt.

A row is a series of such states that Salt would run one after another, with nothing between them. When the first
calls pkg.install, `joinable` finds the row, `apt_plan` shortens it to what is safe, and `transaction` installs it.
"""

import contextlib
import functools
import itertools
import logging
import os
from typing import Any, Callable, Iterable, Iterator, List, Optional, Set

from packer_salt import hooks, run
from packer_salt.packages import apt, apt_plan, disk_waits, downloads, joinable
from packer_salt.packages.transaction import Module, Transaction
from packer_salt.salt_types import Function, Low, Results, Returned, Runner

log = logging.getLogger(__name__)

_transaction: Optional[Transaction] = None
# The tags of the states that have to run by themselves, or that Salt will not run at all.
_left_out: Set[str] = set()
# The lists of states that Salt is going through. A state that applies others, as state.sls does, adds one.
_state_lists: List[List[Low]] = []


def wrappers() -> hooks.Wrappers:
    if not run.settings().fast_packages:
        return {}
    call = functools.partial(_call, os.getpid())
    return {"state-list": _call_list, "state-call": call, "module-refresh": _refresh_modules}


@contextlib.contextmanager
def if_asked() -> Iterator[None]:
    """Apply the states within this, so that dpkg need not wait for the disk, and all is on the disk afterwards."""
    if not run.settings().fast_packages:
        yield
        return
    with disk_waits.sync_afterwards():
        try:
            yield
        finally:
            downloads.clean_up()
    if _transaction:
        raise _out_of_order()


def leave_out(tags: Iterable[str]) -> None:
    _left_out.update(tags)


def under_way() -> bool:
    """Return whether packages are installed whose states have yet to report them."""
    return _transaction is not None


def _out_of_order() -> Exception:
    return run.Refusal("fast_packages: Salt did not run the package states in the expected order; unset the option")


def _refresh_modules(usual: Callable[..., None], runner: Runner) -> None:
    """Salt reloads all its modules after each state that has installed something. Do that once, after the row."""
    if not _transaction:
        usual(runner)


def _call_list(usual: Function, runner: Runner, chunks: List[Low], *args: Any, **kwargs: Any) -> Returned:
    _state_lists.append(chunks)
    try:
        return usual(runner, chunks, *args, **kwargs)
    finally:
        _state_lists.pop()


def _call(main_process: int, usual: Function, runner: Runner, low: Low, *args: Any, **kwargs: Any) -> Returned:
    global _transaction
    # A parallel state may apply others in its own process. Nothing would sync the disk after those.
    if os.getpid() != main_process:
        return usual(runner, low, *args, **kwargs)
    if _transaction and hooks.get("state-tag")(low) != next(iter(_transaction.waiting)):
        raise _out_of_order()
    if (low.get("state"), low.get("fun")) != ("pkg", "installed"):
        downloads.clean_up()
    if low.get("state") != "pkg" or low.get("parallel") or not _uses_apt(runner):
        return usual(runner, low, *args, **kwargs)

    functions = hooks.functions_of_states(runner)
    pkg = Module(*(hooks.unwrapped(functions[f"pkg.{name}"]) for name in Module._fields))
    # args has the list of states and the results so far. state.single passes neither. state.sls_id passes all states
    # of the SLS file, but runs only some.
    runs_whole_list = len(args) == 2 and any(args[0] is chunks for chunks in _state_lists)
    if _transaction or runs_whole_list and joinable.packages(low):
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


def _uses_apt(runner: Runner) -> bool:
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


def _install(pkg: Module, runner: Runner, low: Low, chunks: List[Low], running: Results, **arguments: Any) -> Returned:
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


def _allows_joining(runner: Runner) -> bool:
    option_of = hooks.functions_of_states(runner)["config.option"]
    obstacles = {
        # Any state may be the last that runs.
        "failhard": runner.opts.get("failhard"),
        # Salt joins states itself.
        "state_aggregate": option_of("state_aggregate"),
        # Salt's apt-get has environment variables that ours would lack.
        "system-environment": option_of("system-environment"),
    }
    for option, value in obstacles.items():
        if value:
            _warn_once(f"Salt's option {option} is set, so no states are joined")
            return False
    return True


def _plan(pkg: Module, runner: Runner, row: List[Low]) -> Optional[Transaction]:
    # A state that refreshes the package lists starts a new row.
    refreshes = hooks.get("pending-refresh")
    row = [row[0], *itertools.takewhile(lambda low: not refreshes(runner.opts, low.get("refresh")), row[1:])]
    tags = [hooks.get("state-tag")(low) for low in row]
    recommends = row[0].get("install_recommends")
    options = [] if recommends is None else ["-o", f"APT::Install-Recommends={int(recommends)}"]
    try:
        shares = apt_plan.plan([joinable.packages(low) for low in row], pkg.list_pkgs(), options)
    # Planning installs nothing. So whatever has gone wrong, such as a package that we cannot read, Salt can take over.
    except Exception as error:
        log.info("fast_packages: %s", error, exc_info=not isinstance(error, apt.CommandError))
        # Salt waits for apt's lock. Any other failure, such as that of a download, would come again.
        if "Could not get lock" not in str(error):
            leave_out(tags)
        return None
    return Transaction(pkg, tags, shares) if shares else None
