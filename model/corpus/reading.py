"""From paths to a corpus or to its labels."""

import logging
from pathlib import Path

from earlyrisk.model.corpus.formats import read_file
from earlyrisk.model.corpus.histories import UnrecognisedError
from earlyrisk.model.corpus.layout import Layout
from earlyrisk.model.corpus.merging import Merger
from earlyrisk.model.corpus.sources import find_sources
from earlyrisk.model.corpus.types import Corpus
from earlyrisk.model.errors import InputError

logger = logging.getLogger(__name__)


def read_corpus(*paths: str | Path, labels: str | Path | None = None) -> Corpus:
    """Read files, folders and zips as one corpus. `labels` adds to the labels found in them."""
    merger = Merger()
    passed_over = [error for path in paths for error in _gather(merger, Path(path))]
    if labels is not None:
        merger.labels += _gather_labels(Path(labels)).labels
    corpus = merger.corpus()
    if not corpus.posts:
        raise _lacking("posts", " and ".join(map(str, paths)) or "no path", passed_over)
    _report(passed_over)
    return corpus


def read_labels(path: str | Path) -> dict[str, int]:
    """Read a truth file, a table of users and labels, or the labels of any corpus."""
    merger = _gather_labels(Path(path))
    if len(merger.collections) > 1:  # Only their posts tell whether namesakes are one person.
        merger = Merger()
        _gather(merger, Path(path))
    return merger.corpus().labels


def _gather_labels(path: Path) -> Merger:
    merger = Merger()
    passed_over = _gather(merger, path, skim=True)
    if not merger.labels:
        raise _lacking("labels", str(path), passed_over)
    _report(passed_over)
    return merger


def _gather(merger: Merger, path: Path, *, skim: bool = False) -> list[UnrecognisedError]:
    """Read every file under a path, and return why any that might have held data was not read."""
    passed_over, is_empty = [], True
    for source in find_sources(path):
        try:
            contents = read_file(source, skim=skim)
        except UnrecognisedError as error:
            if source.named:
                raise
            passed_over.append(error)
        else:
            merger.add(contents, source, Layout.of(source, path))
            is_empty = is_empty and not (contents.histories or contents.labels)
    if is_empty:
        raise _lacking("posts or labels", str(path), passed_over)
    return passed_over


def _lacking(what: str, where: str, passed_over: list[UnrecognisedError]) -> InputError:
    hint = f" {passed_over[0]}" if passed_over else ""
    return InputError(
        f"Found no {what} in {where}. Posts are eRisk files or a table with `user` and `text` "
        f"columns; labels are a truth file, a `label` column, or pos and neg folders.{hint}"
    )


def _report(passed_over: list[UnrecognisedError]) -> None:
    if passed_over:  # A file's name may be a user's, so it stays out of the log.
        logger.warning(
            "Files passed over as holding neither posts nor labels: %d. "
            "Name such a file on its own to see why.",
            len(passed_over),
        )
