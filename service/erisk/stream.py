"""One token's way through a corpus, under the rules of the eRisk server."""

import json
import math
from array import array
from collections import defaultdict
from typing import Any

import numpy as np

from earlyrisk.model.corpus import Corpus
from earlyrisk.model.evaluation import Measures, Run, evaluate
from earlyrisk.model.evaluation.runs import History
from earlyrisk.service.erisk import items
from earlyrisk.service.erisk.protocol import Generation
from earlyrisk.service.errors import MalformedError


class Stream:
    def __init__(self, corpus: Corpus, runs: int) -> None:
        self.number, self.rounds = 0, max(map(len, corpus.posts.values()), default=0)
        self._posts = {user: posts for user, posts in corpus.posts.items() if posts}
        self._labels, self._runs = corpus.labels, [str(run) for run in range(runs)]
        self._sent: set[str] = set()
        self._scores: dict[tuple[str, str], array[float]] = defaultdict(lambda: array("d"))
        self._alerts: dict[tuple[str, str], int] = {}

    @property
    def ended(self) -> bool:
        return self.number == self.rounds

    def round(self, generation: Generation) -> list[dict[str, Any]]:
        spell = items.writing if generation == "writings" else items.discussion
        number, before = self.number, self.number * len(self._posts)
        return [
            spell(user, posts[number], number, subject=subject, item=before + subject)
            for subject, (user, posts) in enumerate(self._posts.items(), 1)
            if number < len(posts)
        ]

    def submit(self, run: str, body: bytes) -> list[dict[str, Any]]:
        """Take one run's answers whole, or refuse them and change nothing."""
        if run not in self._runs:
            raise MalformedError(f"run: this server takes {', '.join(self._runs)}; see its --runs.")
        if self.ended:
            raise MalformedError("The stream has ended; there is no round to answer.")
        if run in self._sent:
            waiting = ", ".join(sorted({*self._runs} - self._sent))
            raise MalformedError(
                f"run: {run} has already answered round {self.number}, which waits for {waiting}."
            )
        answers = self._answers(body)
        for user, answer in answers.items():
            written = len(self._posts[user])
            if self.number < written:  # A finished subject keeps their last score.
                self._scores[run, user].append(answer["score"])
            if answer["decision"]:
                self._alerts.setdefault((run, user), min(self.number + 1, written))
        self._sent.add(run)
        if len(self._sent) == len(self._runs):
            self.number, self._sent = self.number + 1, set()
        return [
            {"nick": user, "decision": int((run, user) in self._alerts), "score": answer["score"]}
            for user, answer in answers.items()
        ]

    def measures(self) -> dict[str, Measures]:
        """Each run's, on its answers so far. There are none if no subject has a label."""
        if self._labels.keys().isdisjoint(self._posts):
            return {}
        return {f"run{run}": evaluate(self._run(run), self._labels) for run in self._runs}

    def _run(self, run: str) -> Run:
        histories = {}
        for user in self._posts:
            scores, alert = np.array(self._scores[run, user]), self._alerts.get((run, user), 0)
            histories[user] = History(np.arange(1, len(scores) + 1), scores, alert)
        return Run(f"run {run}", histories)

    def _answers(self, body: bytes) -> dict[str, dict[str, Any]]:
        try:
            entries = json.loads(body)
        except (ValueError, RecursionError):
            entries = None
        if not isinstance(entries, list):
            raise MalformedError("body: send a JSON array of {nick, decision, score}.")
        answers: dict[str, dict[str, Any]] = {}
        for item, entry in enumerate(entries):
            if not isinstance(entry, dict):
                fault = "entry: send an object with nick, decision and score"
            elif not isinstance(nick := entry.get("nick"), str) or nick not in self._posts:
                fault = "nick: this is no subject of round 0"
            elif nick in answers:
                fault = "nick: this subject is listed twice"
            elif type(entry.get("decision")) is not int or entry["decision"] not in (0, 1):
                fault = "decision: send the number 0 or 1"
            elif type(entry.get("score")) is not float or not math.isfinite(entry["score"]):
                fault = "score: send a finite JSON float, such as 0.0 rather than 0"
            else:
                answers[nick] = entry
                continue
            raise MalformedError(f"item {item}, {fault}.")
        if missing := len(self._posts) - len(answers):
            raise MalformedError(
                f"body: {missing} of {len(self._posts)} subjects are missing. Send every subject "
                "of round 0, finished and alerted ones too."
            )
        return answers
