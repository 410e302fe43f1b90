"""Seeded orders and tuples. Stored tasks and open assignments depend on their exact output."""

import struct
from collections import deque
from collections.abc import Iterator, Sequence
from hashlib import shake_128
from itertools import islice
from math import ceil

MAX_CANDIDATES = 64  # compared for each member of a tuple, which keeps dealing linear in time


def shuffle_names(names: Sequence[str], seed: str) -> list[str]:
    """Return `names` in a random order that is fixed by `seed`."""
    # Sorting by a hash, unlike random.shuffle, gives one order on every Python version.
    keys = struct.unpack(f">{len(names)}Q", shake_128(seed.encode()).digest(8 * len(names)))
    return [name for _, name in sorted(zip(keys, names, strict=True))]


def deal_tuples(names: Sequence[str], size: int, rounds: int, seed: str) -> list[tuple[str, ...]]:
    """Deal each name into `rounds` tuples, choosing partners that it has met least often.

    Parameters
    ----------
    names
        At least `size` distinct names.
    size
        The number of distinct names in a tuple.
    rounds
        The number of tuples for each name. To fill the last tuple, fewer than `size` get one more.
    seed
        Fixes the result.

    Returns
    -------
    list of tuple
        Round by round, so that a slice repeats as few names as possible.
    """
    shuffled_rounds = (shuffle_names(names, f"{seed} {index}") for index in range(rounds + 1))
    partner_counts: dict[str, dict[str, int]] = {name: {} for name in names}
    queue: deque[str] = deque()
    tuples = []
    for _ in range(ceil(len(names) * rounds / size)):
        members: list[str] = []
        while len(members) < size:
            members.append(_pop_candidate(queue, shuffled_rounds, members, partner_counts))
        for name in members:
            counts = partner_counts[name]
            for partner in members:
                counts[partner] = counts.get(partner, 0) + 1
        tuples.append(tuple(members))
    return tuples


def _pop_candidate(
    queue: deque[str],
    shuffled_rounds: Iterator[list[str]],
    members: list[str],
    partner_counts: dict[str, dict[str, int]],
) -> str:
    """Remove the name that has met `members` least from `queue`, which holds one round."""
    if not queue:
        queue.extend(next(shuffled_rounds))
    costs = []
    for index, name in enumerate(islice(queue, MAX_CANDIDATES)):
        if name not in members:
            counts = partner_counts[name]
            costs.append((sum([counts.get(member, 0) ** 2 for member in members]), index, name))
            if not costs[-1][0]:
                break
    _, index, name = min(costs)
    del queue[index]
    return name
