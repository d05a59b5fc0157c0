"""The one step function: states and new posts in, new states out.

The server, `replay`, threshold fitting and the benchmarks all go through it.
"""

import math
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from earlyrisk.model.decision import Decision
from earlyrisk.model.detector import Detector
from earlyrisk.model.errors import SettingError
from earlyrisk.model.vectors import Vector


@dataclass(frozen=True, slots=True)
class State:
    """What one detector remembers of one user. Its size does not grow with their history."""

    kept: tuple[int, ...] = ()
    """The `seq` of each post in the set."""
    logit: float | None = None
    scores: tuple[float, ...] = ()
    """The latest scores, for the alert policy."""
    alert_seq: int | None = None

    @property
    def score(self) -> float:
        return 0.0 if self.logit is None else 1 / (1 + math.exp(min(-self.logit, 700)))

    @property
    def decision(self) -> Literal[0, 1]:
        return 0 if self.alert_seq is None else 1


@dataclass(frozen=True, slots=True)
class Stream:
    """One user's input to a step."""

    state: State
    new: range
    """The `seq` of each new post."""
    vectors: Mapping[int, Vector]
    """Kept, earlier and new posts by `seq`. A post with no text has no entry."""
    earlier: Sequence[int] = ()
    """Posts already judged that the selection is offered first, to rebuild a set."""
    skipped: Container[int] = ()
    """New posts that the screen turned away. They have no vector, but count for the policy."""


def step(detector: Detector, streams: Sequence[Stream]) -> list[list[State]]:
    """Each user's state after each of their new posts."""
    selected = _select(detector, streams)
    # A set that has not changed keeps its logit.
    unscored = [
        (user, kept)
        for user, sets in enumerate(selected)
        for kept in dict.fromkeys(sets)
        if kept != streams[user].state.kept
    ]
    sets = [[streams[user].vectors[seq] for seq in kept] for user, kept in unscored]
    logits = dict(zip(unscored, detector.model.logits(sets).tolist(), strict=True))
    policy = detector.policy
    histories = []
    for user, stream in enumerate(streams):
        state, history = stream.state, []
        for seq, kept in zip(stream.new, selected[user], strict=True):
            logit = logits.get((user, kept), stream.state.logit)
            state = State(kept, logit, state.scores, state.alert_seq)
            if state.alert_seq is None and (seq in stream.vectors or seq in stream.skipped):
                scores = (*state.scores, state.score)[-max(1, policy.memory) :]
                alert_seq = seq if policy.alerts(seq, scores) else None
                state = State(kept, logit, scores, alert_seq)
            history.append(state)
        histories.append(history)
    return histories


def decide(detector: Detector, state: State, user: str, seq: int, post_id: str | None) -> Decision:
    """The public face of the state after post `seq`."""
    return Decision(
        user=user,
        seq=seq,
        post_id=post_id,
        detector=detector.name,
        score=state.score,
        threshold=detector.policy.threshold(seq),
        decision=state.decision,
        alert_seq=state.alert_seq,
        model=detector.model.fingerprint,
    )


def _select(detector: Detector, streams: Sequence[Stream]) -> list[list[tuple[int, ...]]]:
    """The set after each new post. All users take their n-th post together, in one batch."""
    offered = [[*stream.earlier, *stream.new] for stream in streams]
    sets = [[stream.state.kept] for stream in streams]
    active, turn = list(range(len(streams))), 0
    while active := [user for user in active if turn < len(offered[user])]:
        candidates = {
            user: (*sets[user][-1], offered[user][turn])
            for user in active
            if offered[user][turn] in streams[user].vectors
        }
        choices = detector.selection.keep(
            detector.model,
            [[streams[user].vectors[seq] for seq in seqs] for user, seqs in candidates.items()],
        )
        kept = {
            user: tuple(sorted({seqs[position] for position in positions}))
            for (user, seqs), positions in zip(candidates.items(), choices, strict=True)
        }
        if not all(1 <= len(seqs) <= detector.model.config.k for seqs in kept.values()):
            raise SettingError(f"The selection {detector.selection.name} must keep 1 to K posts.")
        for user in active:
            sets[user].append(kept.get(user, sets[user][-1]))
        turn += 1
    return [sets[user][1 + len(stream.earlier) :] for user, stream in enumerate(streams)]
