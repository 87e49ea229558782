"""Names for what comes from Salt, which has no type information. This module does not import Salt.

Elsewhere, `Any` stands only for the arguments that we pass on unread, and for JSON that has yet to be decoded.
A value of any shape that we inspect is an `object`.
"""

from typing import Any, Callable, Dict, List, Union

# The options of a minion or a master.
Opts = Dict[str, Any]
Grains = Dict[Any, Any]
Pillar = Any
# One of Salt's loaders, which maps names such as "pkg.install" to functions. A module's __salt__ is one.
Loader = Any
# The __context__ that a loader's modules share.
Context = Dict[str, Any]
# A function of Salt's, such as the one that a hook stands in for, and what it returns.
Function = Callable[..., Any]
Returned = Any
# The keyword arguments for such a function.
Keywords = Dict[str, Any]
# A command that Salt starts, as text or as a list of words.
Command = Union[str, List[Any]]

# An instance of salt.state.State. Salt makes one for each run of states, also for one that a state starts.
Runner = Any
# One rendered state, which Salt calls a low chunk.
Low = Dict[str, Any]
# A state's result: its name, result, changes and comment, and more.
Result = Dict[str, Any]
# The results so far by the states' tags, which Salt calls `running`. It has a few other entries too.
Results = Dict[str, Any]

# Instances of salt.utils.timed_subprocess.TimedProc, salt.utils.vt.Terminal and salt.fileclient.FSClient.
Process = Any
Terminal = Any
FileClient = Any
# Instances of Single, shell.Shell and wrapper.FunctionWrapper in salt.client.ssh. The last is `salt` in an SLS file.
Connection = Any
Shell = Any
SSHFunctions = Any
