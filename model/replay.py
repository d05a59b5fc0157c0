"""Streaming a corpus through detectors in this process, round by round."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from earlyrisk.model.corpus import Corpus
from earlyrisk.model.decision import Decision
from earlyrisk.model.detector import Detector
from earlyrisk.model.progress import progress
from earlyrisk.model.reading import Reading, Wanted, skipped
from earlyrisk.model.rounds import batched_rounds
from earlyrisk.model.spec import refuse_duplicates
from earlyrisk.model.state import State, Stream
from earlyrisk.model.step import decide, step
from earlyrisk.model.vectors import Vector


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
            reading = Reading((detector.model for detector in detectors), cache)
            states = [track.advance(texts, reading) for track in tracks]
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
        self, texts: dict[str, dict[int, str]], reading: Reading
    ) -> dict[str, dict[int, State]]:
        """The state after each new post."""
        dull = reading.dull(
            self.detector, [text for own in texts.values() for text in own.values()]
        )
        streams, read = [], []
        for user, own in texts.items():
            state = self._states[user]
            passed_over = skipped(own, dull, has_set=bool(state.kept))
            read += [
                (user, seq, text) for seq, text in own.items() if text and seq not in passed_over
            ]
            streams.append(
                Stream(state, range(min(own), max(own) + 1), self._held[user], passed_over)
            )
        wanted = Wanted(self.detector.model, [text for _, _, text in read], self.detector.screens)
        [vectors] = reading.vectors([wanted])
        for (user, seq, _), vector in zip(read, vectors, strict=True):
            self._held[user][seq] = vector
        states = {}
        for user, history in zip(texts, step(self.detector, streams), strict=True):
            states[user], self._states[user] = (
                dict(zip(texts[user], history, strict=True)),
                history[-1],
            )
            self._held[user] = {seq: self._held[user][seq] for seq in history[-1].kept}
        return states
