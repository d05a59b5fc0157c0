"""The one step function: states and new posts in, new states out.

The server, `replay`, threshold fitting and the benchmarks all go through it.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from earlyrisk.model.decision import Decision
from earlyrisk.model.detector import Detector
from earlyrisk.model.scorer import Scorer
from earlyrisk.model.sets import select
from earlyrisk.model.state import Kept, State, Stream

_Logits = dict[tuple[int, ...], float | None]


def step(detector: Detector, streams: Sequence[Stream]) -> list[list[State]]:
    """Each user's state after each of their new posts."""
    selected, policy, histories = select(detector, streams), detector.policy, []
    scored = _logits(detector.model, streams, selected)
    for stream, sets, logits in zip(streams, selected, scored, strict=True):
        state, history = stream.state, []
        for seq, before, kept in zip(stream.new, sets, sets[1:], strict=False):
            if kept is not before:
                state = _holding(state, kept, logits)
            if seq in stream.spent:
                state = replace(state, uncounted=state.uncounted + 1)
            elif state.open_seq is None and (seq in stream.vectors or seq in stream.skipped):
                scores = (*state.scores, state.evidence)[-max(1, policy.memory) :]
                state = replace(state, scores=scores)
                if policy.alerts(state.counted(seq), scores):
                    state = replace(state, alert_seq=state.alert_seq or seq, open_seq=seq)
            history.append(state)
        histories.append(history)
    return histories


def rebuild(detector: Detector, streams: Sequence[Stream]) -> list[State]:
    """Each user's state once the selection has been offered old posts again. None alerts."""
    return holding(detector.model, streams, [sets[-1] for sets in select(detector, streams)])


def holding(scorer: Scorer, streams: Sequence[Stream], sets: Sequence[Kept]) -> list[State]:
    """Each user's state with a given set in place of their own."""
    scored = _logits(scorer, streams, [[kept] for kept in sets])
    return [
        _holding(stream.state, kept, logits)
        for stream, kept, logits in zip(streams, sets, scored, strict=True)
    ]


def decide(detector: Detector, state: State, user: str, seq: int, post_id: str | None) -> Decision:
    """The public face of the state after post `seq`."""
    return Decision(
        user=user,
        seq=seq,
        post_id=post_id,
        detector=detector.name,
        score=state.score,
        threshold=detector.policy.threshold(state.counted(seq)),
        decision=state.decision,
        alert_seq=state.alert_seq,
        model=detector.model.fingerprint,
    )


def _holding(state: State, kept: Kept, logits: _Logits) -> State:
    logit, fresh_logit = logits[kept.posts], logits[kept.fresh]
    return replace(state, kept=kept.posts, logit=logit, spent=kept.spent, fresh_logit=fresh_logit)


def _logits(
    scorer: Scorer, streams: Sequence[Stream], selected: Sequence[Sequence[Kept]]
) -> list[_Logits]:
    """For each user, of each set and of its fresh part. One that has not changed keeps its own."""
    known: list[_Logits] = []
    unscored = []
    for user, (stream, sets) in enumerate(zip(streams, selected, strict=True)):
        state = stream.state
        if len(sets) > 1 and sets[0] is sets[-1]:  # No post was offered, as is usual with a screen.
            known.append({})
            continue
        known.append({state.kept: state.logit, state.set.fresh: state.fresh_logit, (): None})
        wanted = {seqs: None for kept in dict.fromkeys(sets) for seqs in (kept.posts, kept.fresh)}
        unscored += [(user, seqs) for seqs in wanted if seqs not in known[user]]
    vectors = [[streams[user].vectors[seq] for seq in seqs] for user, seqs in unscored]
    for (user, seqs), logit in zip(unscored, scorer.logits(vectors).tolist(), strict=True):
        known[user][seqs] = logit
    return known
