"""Select the calls to a fake service that fail, and the kind of each failure."""

import random
import re
from dataclasses import dataclass

FAULT_KINDS = ("429", "500", "timeout", "lost")


@dataclass
class _ScheduledFault:
    kind: str
    pattern: re.Pattern
    times: int


class FaultInjector:
    def __init__(self):
        self._scheduled = []
        self.set_random_rate(0, seed=0)

    def schedule(self, kind, pattern, times):
        if kind not in FAULT_KINDS:
            raise ValueError(f"kind must be one of {FAULT_KINDS}, got {kind!r}")
        self._scheduled.append(_ScheduledFault(kind, re.compile(pattern), times))

    def set_random_rate(self, rate, seed):
        self._rate = rate
        self._random = random.Random(seed)

    def draw(self, call):
        """Return the fault for `call` ("METHOD path"), or None. Scheduled faults come first."""
        for fault in self._scheduled:
            if fault.times > 0 and fault.pattern.search(call):
                fault.times -= 1
                return fault.kind
        return self._random.choice(FAULT_KINDS) if self._random.random() < self._rate else None
