"""typing.TypedDict, for our own records in JSON. Python has it only from 3.8, and only mypy needs the real one."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import TypedDict as TypedDict
else:

    class TypedDict(dict):
        def __init_subclass__(cls, total=True):
            pass
