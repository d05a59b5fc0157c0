"""The output folder: the state, the posts received, and a decisions file for each run.

A round is appended to the files and then counted in the state, which is replaced in one step. So
a kill at any instant leaves either the whole round, or a tail that is cut off on resuming.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import filelock
import msgspec

from earlyrisk.model.corpus import Post
from earlyrisk.model.decision import Decision
from earlyrisk.model.files import private_folder, replacing
from earlyrisk.service.erisk.connection import Round
from earlyrisk.service.erisk.errors import ContestError
from earlyrisk.service.erisk.protocol import MOST_RUNS
from earlyrisk.service.erisk.state import FORMAT_VERSION, State, Subject

STATE_FILE, POSTS_FILE = "state.json", "posts.jsonl"
RUN_FILES = [f"run{run}.jsonl" for run in range(MOST_RUNS)]


@contextmanager
def locked(folder: Path) -> Iterator["Ledger"]:
    if folder.exists() and not folder.is_dir():
        raise ContestError(f"--out {folder} is a file; name a folder.")
    try:
        lock = filelock.FileLock(private_folder(folder) / ".lock", mode=0o600).acquire(timeout=0)
    except filelock.Timeout:
        raise ContestError(f"Another process is using {folder}; stop that one first.") from None
    with lock:
        yield Ledger(folder)


class Ledger:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def load(self) -> State | None:
        path = self.folder / STATE_FILE
        if not path.exists():
            if taken := [name for name in (POSTS_FILE, *RUN_FILES) if self._size(name)]:
                raise ContestError(
                    f"{self.folder} holds {taken[0]} but no {STATE_FILE}; name another --out."
                )
            return None
        try:
            fields = msgspec.json.decode(path.read_bytes(), type=dict)
            if (version := fields.get("format_version")) != FORMAT_VERSION:
                raise ContestError(
                    f"{path} has format {version}, and this earlyrisk reads {FORMAT_VERSION}. "
                    "Resume with the version that wrote it."
                )
            state = msgspec.convert(fields, State, str_keys=True)
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise ContestError(f"{path} is damaged; restore it from a copy.") from None
        for name, length in state.lengths.items():
            if self._size(name) < length:
                raise ContestError(
                    f"{self.folder / name} is missing or shorter than it was left; put it back."
                )
        return state

    def save(self, state: State) -> None:
        with replacing(self.folder / STATE_FILE) as file:
            file.write(msgspec.json.encode(state))
        # Or a power cut could bring back an older state than the server has been shown.
        descriptor = os.open(self.folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

    def trim(self, state: State) -> None:
        """Remove what the state does not count."""
        for name in (POSTS_FILE, *RUN_FILES[: len(state.runs)]):
            if self._size(name) > (length := state.lengths.get(name, 0)):
                os.truncate(self.folder / name, length)

    def record(self, state: State, new: Round, runs: Sequence[Mapping[str, Decision]]) -> None:
        """Add a round, with each run's decisions on it by user."""
        subjects = {user: state.subjects.setdefault(user, Subject()) for user in new.posts}
        rows = [_take_post(subjects[user], user, post) for user, post in new.posts.items()]
        self._append(state, POSTS_FILE, rows)
        for run, decisions in enumerate(runs):
            lines = [
                _take_decision(subject, run, decisions[user], new.number + 1)
                for user, subject in subjects.items()
            ]
            self._append(state, RUN_FILES[run], lines)
        if new.number != state.number:
            state.number, state.digest, state.tried = new.number, new.digest, 0
            state.rounds, state.ended = state.rounds + 1, False
        self.save(state)

    def _append(self, state: State, name: str, lines: Sequence[object]) -> None:
        path = self.folder / name
        path.touch(mode=0o600)
        with path.open("ab") as file:
            file.write(msgspec.json.Encoder().encode_lines(lines))
            file.flush()
            os.fsync(file.fileno())
            state.lengths[name] = file.tell()

    def _size(self, name: str) -> int:
        path = self.folder / name
        return path.stat().st_size if path.exists() else 0


def _take_post(subject: Subject, user: str, post: Post) -> dict[str, object]:
    subject.posts += 1
    # A corpus is read in order of date, so a date that would move its post goes by another name.
    late = post.date and subject.latest and post.date < subject.latest
    if not late:
        subject.latest = post.date or subject.latest
    date = {"earlier_date" if late else "date": post.date}
    return {"user": user, "id": post.id, **date, "title": post.title, "text": post.text}


def _take_decision(subject: Subject, run: int, decision: Decision, seq: int) -> Decision:
    """`seq` is eRisk's count of writings, which is ahead of the store's if rounds were missed."""
    _, alert_seq = subject.standings.get(run, (0, None))
    alert_seq = alert_seq or (seq if decision.decision else None)
    subject.standings[run] = decision.score, alert_seq
    return replace(decision, seq=seq, alert_seq=alert_seq)
