"""Explaining a past decision, or a present score, from its stored set, with no encoding."""

import numpy as np

from earlyrisk.model import vectors
from earlyrisk.model.attribution import explain
from earlyrisk.model.state import State
from earlyrisk.service.engine import records
from earlyrisk.service.engine.archive import Archive
from earlyrisk.service.engine.held import Held
from earlyrisk.service.errors import InvalidError, NotFoundError
from earlyrisk.service.schema import AttributedPost, Attributions


def attributions(held: Held, archive: Archive, seq: int | None, name: str | None) -> Attributions:
    """A post that was erased since has no vector. Such posts share what the others leave over."""
    model, screens, state = _present(held, name) if seq is None else _past(held, seq, name)
    if state.logit is None:
        return Attributions(state.score, logit=0.0, baseline_logit=0.0, posts=[])
    scorer, reads_as = archive[model]
    reader, posts = records.reader_of(reads_as, screens), held.posts(state.kept)
    found = held.decoded(
        state.kept, lambda seq: records.vector_field(reader, seq), vectors.from_bytes
    )
    absent = np.zeros(len(scorer.network.centre), np.float16)
    explanation = explain(scorer, [found.get(seq, absent) for seq in state.kept], state.logit)
    attributed = []
    for kept, share in zip(state.kept, explanation.attributions, strict=True):
        post = posts.get(kept)
        about = (post.id, post.date, post.content) if post else (None, None, "")
        attributed.append(
            AttributedPost(kept, *about, share, kept in state.spent, kept not in found)
        )
    attributed.sort(key=lambda post: post.attribution, reverse=True)
    return Attributions(state.score, explanation.logit, explanation.baseline_logit, attributed)


def _past(held: Held, seq: int, name: str | None) -> tuple[str, bool, State]:
    if not (stored := held.verdicts([seq]).get(seq)):
        raise NotFoundError(f"seq: this user has no decision there; the last is {held.head.seq}.")
    verdicts = {each.detector: each for each in stored}
    verdict = verdicts[_one_of(list(verdicts), name)]
    fresh = verdict.kept if verdict.fresh is None else verdict.fresh
    spent = tuple(kept for kept in verdict.kept if kept not in fresh)
    return verdict.model, verdict.screens, State(verdict.kept, verdict.logit, spent=spent)


def _present(held: Held, name: str | None) -> tuple[str, bool, State]:
    track = held.head.tracks[_one_of(list(held.head.tracks), name)]
    return track.model, track.screens, track.state


def _one_of(names: list[str], name: str | None) -> str:
    if name is None and len(names) > 1:
        raise InvalidError(f"detector: name one of {', '.join(names)}.")
    if name is not None and name not in names:
        raise NotFoundError(f"detector: that was judged only by {', '.join(names)}.")
    return name or names[0]
