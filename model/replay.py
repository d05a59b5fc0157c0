"""Streaming a corpus through detectors in this process, round by round."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from earlyrisk.model.corpus import Corpus
from earlyrisk.model.decision import Decision
from earlyrisk.model.detector import Detector, encoders_of
from earlyrisk.model.embedding import encode_cached
from earlyrisk.model.progress import progress
from earlyrisk.model.rounds import batched_rounds
from earlyrisk.model.spec import refuse_duplicates
from earlyrisk.model.step import State, Stream, decide, step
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
    states: dict[tuple[str, str], State] = defaultdict(State)
    held: dict[tuple[str, str], dict[int, Vector]] = defaultdict(dict)
    with progress("Replaying", corpus.post_count) as advance:
        for batch in batched_rounds(corpus, 2_048):
            texts = [post.content for _, _, post in batch]
            embedded = {
                fingerprint: encode_cached(encoder, texts, cache)
                for fingerprint, encoder in encoders_of(detectors).items()
            }
            new = {user: range(batch[0][1], seq + 1) for user, seq, _ in batch}
            histories = {}
            for detector in detectors:
                name = detector.name
                windows = embedded[detector.model.encoder.fingerprint]
                for (user, seq, _), vectors in zip(batch, windows, strict=True):
                    if len(vectors):  # Copied, or one kept row would hold its whole batch.
                        held[name, user][seq] = detector.model.represent(vectors).copy()
                streams = [Stream(states[name, user], new[user], held[name, user]) for user in new]
                for user, history in zip(new, step(detector, streams), strict=True):
                    histories[name, user], states[name, user] = history, history[-1]
                    held[name, user] = {seq: held[name, user][seq] for seq in history[-1].kept}
            for user, seq, post in batch:
                for detector in detectors:
                    state = histories[detector.name, user][seq - new[user].start]
                    yield decide(detector, state, user, seq, post.id), state
            advance(len(batch))
