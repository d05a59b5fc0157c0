"""Which posts each detector reads. The server and `replay` both ask here."""

from collections.abc import Container, Iterable, Mapping, Sequence

from earlyrisk.model.detector import Detector, encoders_of
from earlyrisk.model.selection import Screened


def dull_texts(detectors: Sequence[Detector], texts: Iterable[str]) -> dict[str, set[str]]:
    """By detector name, the texts that its screen turns away. One with no screen reads all."""
    distinct = [text for text in dict.fromkeys(texts) if text]
    screening = [each for each in detectors if isinstance(each.selection, Screened)]
    tokens = {name: encoder.token_ids(distinct) for name, encoder in encoders_of(screening).items()}
    dull: dict[str, set[str]] = {detector.name: set() for detector in detectors}
    for detector in screening:
        model = detector.model
        logits = model.screen_logits(tokens[model.encoder.fingerprint])
        level = model.config.screen_level
        dull[detector.name] = {
            text for text, logit in zip(distinct, logits, strict=True) if logit < level
        }
    return dull


def skipped(texts: Mapping[int, str], dull: Container[str], *, has_set: bool) -> set[int]:
    """Of one user's new posts, by `seq`, those that are not to be read.

    Their first post with text is always read, so that everyone who has written has a score.
    """
    with_text = [seq for seq, text in texts.items() if text]
    return {seq for seq in with_text[0 if has_set else 1 :] if texts[seq] in dull}
