"""Keeping each user's set as posts arrive. The selection chooses, within two rules.

A spent post never pushes out a fresh one or a newer one. A fresh post pushes out a spent one
before any other, so that old evidence cannot crowd out the evidence for a new alert.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from earlyrisk.model.detector import Detector
from earlyrisk.model.errors import SettingError
from earlyrisk.model.state import Kept, Stream


def select(detector: Detector, streams: Sequence[Stream]) -> list[list[Kept]]:
    """The set at the start, and after each new post. All users take their n-th post together."""
    sets = [[stream.state.set] for stream in streams]
    active, turn = list(range(len(streams))), 0
    while active := [user for user in active if turn < len(streams[user].new)]:
        offers = {
            user: _offer(streams[user], sets[user][-1], streams[user].new[turn])
            for user in active
            if streams[user].new[turn] in streams[user].vectors
        }
        chosen = _choose(detector, streams, offers)
        for user in active:
            kept = sets[user][-1]
            if user in offers:
                posts, spent = chosen[user], offers[user].spent
                kept = Kept(posts, tuple(seq for seq in posts if seq in spent) if spent else ())
            sets[user].append(kept)
        turn += 1
    return sets


class _Offer(NamedTuple):
    candidates: tuple[int, ...]
    spent: frozenset[int] = frozenset()
    protected: frozenset[int] = frozenset()


def _offer(stream: Stream, kept: Kept, seq: int) -> _Offer:
    if seq not in stream.spent:
        if not kept.spent:
            return _Offer((*kept.posts, seq))
        return _Offer((*kept.posts, seq), frozenset(kept.spent), frozenset({*kept.fresh, seq}))
    newer = [each for each in kept.posts if stream.dates[each] > stream.dates[seq]]
    place = kept.posts.index(newer[0]) if newer else len(kept.posts)
    return _Offer(
        (*kept.posts[:place], seq, *kept.posts[place:]),
        frozenset({*kept.spent, seq}),
        frozenset(kept.posts).difference(kept.spent).union(newer),
    )


def _choose(
    detector: Detector, streams: Sequence[Stream], offers: Mapping[int, _Offer]
) -> dict[int, tuple[int, ...]]:
    candidates = {user: offer.candidates for user, offer in offers.items()}
    chosen = _keep(detector, detector.model.config.k, streams, candidates)
    # Where a protected post was dropped, the others compete again, for the places that are left.
    again: dict[int, dict[int, tuple[int, ...]]] = defaultdict(dict)
    for user, (seqs, _, protected) in offers.items():
        if not protected.issubset(chosen[user]) and len(protected) <= len(chosen[user]):
            places = len(chosen[user]) - len(protected)
            again[places][user] = tuple(seq for seq in seqs if seq not in protected)
    for places, others in again.items():
        winners = _keep(detector, places, streams, others) if places else dict.fromkeys(others, ())
        for user, own in winners.items():
            chosen[user] = tuple(
                seq for seq in candidates[user] if seq in own or seq in offers[user].protected
            )
    return chosen


def _keep(
    detector: Detector, k: int, streams: Sequence[Stream], candidates: Mapping[int, tuple[int, ...]]
) -> dict[int, tuple[int, ...]]:
    choices = detector.selection.keep(
        detector.model.keeping(k),
        [[streams[user].vectors[seq] for seq in seqs] for user, seqs in candidates.items()],
    )
    kept = {}
    for (user, seqs), positions in zip(candidates.items(), choices, strict=True):
        kept[user] = tuple(sorted({seqs[position] for position in positions}, key=seqs.index))
        if not 1 <= len(kept[user]) <= k:
            raise SettingError(f"The selection {detector.selection.name} must keep 1 to K posts.")
    return kept
