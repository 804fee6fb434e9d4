"""The hook by which a result that version 0.1.0 pickled becomes one of today's."""

from importlib import import_module
from typing import Any, ClassVar


class UpgradedWhenUnpickled:
    """A base for each class whose fields have changed. It names one that 0.1.0 did not have."""

    newer_field: ClassVar[str]

    def __setstate__(self, state: dict[str, Any]) -> None:
        if self.newer_field not in state:
            # Late, since it imports the very classes that derive from this one.
            state = import_module("pcalg_joint.storage.version1").upgraded(type(self), state)
        vars(self).update(state)
