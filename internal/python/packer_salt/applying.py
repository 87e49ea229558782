"""Calls a state function, such as state.apply, with our hooks around its states. Both provisioners do that here."""

import functools
from typing import Callable

from packer_salt import hooks, run, steps
from packer_salt.output import progress, terminal
from packer_salt.packages import fast_packages
from packer_salt.passes import journal, looking, pending
from packer_salt.passes.tracking import Tracker
from packer_salt.reboots import reboot
from packer_salt.reboots.stopping import Stop, Stopper
from packer_salt.salt_types import Opts, Returned

# apply() returns this in place of Salt's result when a reboot has stopped the states.
STOPPED = ["A state reboots the guest"]


def apply(opts: Opts, function: Callable[[], Returned]) -> Returned:
    """Return the function's result, or STOPPED."""
    terminal.show_output()
    if steps.current() == "verify":
        looking.continue_last_pass()
        progress.announce()
        return function()

    watch = reboot.Watch() if run.settings().watch_reboots else None
    tracker = Tracker(watch.going_down if watch else None)
    stopper = Stopper(watch, tracker) if watch else None
    journal.add("begin", id=opts["id"])
    # Each of these wraps the ones before it, and the order matters.
    # 1. fast_packages sees only the calls that are really made.
    with fast_packages.if_asked():
        # 2. The tracker stands in for calls, and corrects results.
        _track(tracker)
        # 3. The plugin hears of the corrected results.
        progress.announce()
        # 4. A state that a reboot keeps from starting is not announced.
        if stopper:
            hooks.wrap("state-call", stopper.call)
        try:
            returned = function()
            if stopper:
                stopper.stop_if_rebooting()
        except Stop:
            return STOPPED
    _end_pass(tracker, returned)
    return returned


def _track(tracker: Tracker) -> None:
    hooks.wrap("render", tracker.render)
    hooks.wrap("state-list", tracker.call_chunks)
    hooks.wrap("state-ends", tracker.call_chunk)
    hooks.wrap("state-call", tracker.call)
    hooks.wrap("parallel-ends", tracker.reconcile)
    hooks.wrap("listeners", functools.partial(pending.call_listen, tracker))
    for name in filter(hooks.needed, ("requisites", "old-requisites")):
        hooks.wrap(name, functools.partial(pending.check_requisites, tracker))


def _end_pass(tracker: Tracker, returned: Returned) -> None:
    states = [state for state in returned.values() if isinstance(state, dict)] if isinstance(returned, dict) else []
    if any("duration" in state for state in states):
        for name in ("state-list", "state-ends", "listeners"):
            hooks.require_used(name)
    if states and not any(state.get("result") is False for state in states):
        journal.add("passed")
    if tracker.main is not None and (tracker.main.opts.get("test") or tracker.main.mocked):
        run.channel().send("test-mode", "on")
    journal.end_pass()
