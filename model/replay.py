"""Streaming a corpus through detectors in this process, round by round."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from earlyrisk.model.corpus import Corpus
from earlyrisk.model.decision import Decision
from earlyrisk.model.detector import Detector
from earlyrisk.model.embedding import encode_cached
from earlyrisk.model.progress import progress
from earlyrisk.model.rounds import batched_rounds
from earlyrisk.model.screening import dull_texts, skipped
from earlyrisk.model.spec import refuse_duplicates
from earlyrisk.model.step import State, Stream, decide, step
from earlyrisk.model.vectors import Vector, Vectors


def replay(
    corpus: Corpus, detectors: Sequence[Detector], *, cache: Path | None = None
) -> Iterator[Decision]:
    """One decision for each post and detector, as a server would give them."""
    return (decision for decision, _ in replay_states(corpus, detectors, cache=cache))


def replay_states(
    corpus: Corpus, detectors: Sequence[Detector], *, cache: Path | None = None
) -> Iterator[tuple[Decision, State]]:
    """Each decision with the state behind it, which tells the posts in its set."""
    refuse_duplicates(detector.name for detector in detectors)
    tracks = [_Track(detector) for detector in detectors]
    with progress("Replaying", corpus.post_count) as advance:
        for batch in batched_rounds(corpus, 2_048):
            texts: dict[str, dict[int, str]] = defaultdict(dict)
            for user, seq, post in batch:
                texts[user][seq] = post.content
            dull = dull_texts(detectors, (text for own in texts.values() for text in own.values()))
            known: dict[str, dict[str, Vectors]] = defaultdict(dict)
            states = [
                track.advance(
                    texts,
                    dull[track.detector.name],
                    known[track.detector.model.encoder.fingerprint],
                    cache,
                )
                for track in tracks
            ]
            for user, seq, post in batch:
                for detector, own in zip(detectors, states, strict=True):
                    yield decide(detector, own[user][seq], user, seq, post.id), own[user][seq]
            advance(len(batch))


class _Track:
    """One detector's state for every user, and the vectors of their sets."""

    def __init__(self, detector: Detector) -> None:
        self.detector = detector
        self._states: dict[str, State] = defaultdict(State)
        self._held: dict[str, dict[int, Vector]] = defaultdict(dict)

    def advance(
        self,
        texts: dict[str, dict[int, str]],
        dull: set[str],
        known: dict[str, Vectors],
        cache: Path | None,
    ) -> dict[str, dict[int, State]]:
        """The state after each new post. `known` is shared by the detectors of one encoder."""
        model, streams, read = self.detector.model, [], []
        for user, own in texts.items():
            state = self._states[user]
            passed_over = skipped(own, dull, has_set=bool(state.kept))
            read += [
                (user, seq, text) for seq, text in own.items() if text and seq not in passed_over
            ]
            streams.append(
                Stream(state, range(min(own), max(own) + 1), self._held[user], (), passed_over)
            )
        missing = [text for _, _, text in read if text not in known]
        known.update(zip(missing, encode_cached(model.encoder, missing, cache), strict=True))
        for user, seq, text in read:  # Copied, or one kept row would hold its whole batch.
            self._held[user][seq] = model.represent(known[text]).copy()
        states = {}
        for user, history in zip(texts, step(self.detector, streams), strict=True):
            states[user], self._states[user] = (
                dict(zip(texts[user], history, strict=True)),
                history[-1],
            )
            self._held[user] = {seq: self._held[user][seq] for seq in history[-1].kept}
        return states
