"""The promise: the store holds what was answered, and what an undisturbed run would hold."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import zip_longest

from benchmarks.drills.load import Act, Load, perform
from benchmarks.drills.stage import DETECTOR, Counts, Stage
from benchmarks.servers import Server
from earlyrisk.service.client import Client

_ROUNDING = 1e-4
"""The set transformer's sums vary with its batch, in their last bits."""


class BrokenPromiseError(AssertionError):
    pass


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise BrokenPromiseError(otherwise)


def audit(stage: Stage, server: Server, load: Load) -> Counts:
    histories = _histories(load)
    with (
        Client(server.url, patience=0) as client,
        stage.server("--data-dir", str(stage.new_folder())) as other,
        Client(other.url, patience=0) as undisturbed,
    ):
        _replay(undisturbed, histories.values())
        unanswered = sum(_check_posts(client, load, *each) for each in histories.items())
        for user in histories:
            _check_decisions(client, undisturbed, load, user, histories[user])
        _check_ranking(client, undisturbed)
        alerts = _check_alerts(client, undisturbed, load, histories)
    kinds = Counter(act.kind for act in load.answers)
    return {
        "posts": kinds["post"],
        "edits and deletions": kinds["edit"] + kinds["deletion"],
        "users": len(histories),
        **alerts,
        "failed requests": len(load.failures),
        "resent though stored": unanswered,
    }


def _histories(load: Load) -> dict[str, list[Act]]:
    """Each user's acts, in order. Where posts raced or were lost, their answers give the order."""
    histories = defaultdict(list)
    for act, answers in load.answers.items():
        require(len(answers) <= 1, f"{act} was answered in two ways: {answers}")
        histories[act.user].append(act)
    for acts in histories.values():
        if all(act.kind == "post" for act in acts):
            acts.sort(key=lambda act: min(each.seq for each in load.answers[act]))
    return histories


def _replay(client: Client, histories: Iterable[list[Act]]) -> None:
    for turn in zip_longest(*histories):
        acts = [act for act in turn if act]
        if posts := [act for act in acts if act.kind == "post"]:
            perform(client, posts)
        for act in acts:
            if act.kind != "post":
                perform(client, [act])


def _check_posts(client: Client, load: Load, user: str, acts: list[Act]) -> int:
    """How many had been stored by a request that failed."""
    held, acts = client.posts(user), [act for act in acts if act.kind != "review"]
    latest = {act.id: act for act in acts}
    wanted = [
        (seq, act.kind, act.id, act.text if latest[act.id] == act else "")
        for seq, act in enumerate(acts, 1)
    ]
    found = [(post.seq, post.kind, post.id, post.text) for post in held]
    require(found == wanted, f"User {user} was answered for {wanted}, and has {found}.")
    return sum(
        act in load.resent and post.received < load.resent[act]
        for act, post in zip(acts, held, strict=True)
    )


def _check_decisions(
    client: Client, undisturbed: Client, load: Load, user: str, acts: list[Act]
) -> None:
    held = client.decisions(user)
    answered = {decision for act in acts for decision in load.answers[act]}
    require(answered <= set(held), f"These answers have changed: {answered - set(held)}")
    for own, other in zip(held, undisturbed.decisions(user), strict=True):
        same = replace(own, score=other.score) == other and abs(own.score - other.score) < _ROUNDING
        require(same, f"{own} would have been {other}.")


def _check_ranking(client: Client, undisturbed: Client) -> None:
    ranking = list(client.ranking(DETECTOR))
    others = {each.user: each for each in undisturbed.ranking(DETECTOR)}
    scores = [each.score for each in ranking]
    require(scores == sorted(scores, reverse=True), "The ranking is out of order.")
    require(sorted(each.user for each in ranking) == sorted(others), "Other users are ranked.")
    for own in ranking:
        other = others[own.user]
        same = replace(own, score=other.score) == other and abs(own.score - other.score) < _ROUNDING
        require(same, f"{own} would have been {other}.")


def _check_alerts(client: Client, undisturbed: Client, load: Load, users: Iterable[str]) -> Counts:
    held = []
    for user in users:
        own, other = client.alerts_of(user), undisturbed.alerts_of(user)
        found, wanted = (
            [(alert.seq, alert.post_id, alert.review and alert.review.seq) for alert in each]
            for each in (own, other)
        )
        require(found == wanted, f"User {user} has alerts {found}, not {wanted}.")
        require(all(alert.review for alert in own[:-1]), f"User {user} has two open alerts.")
        held += own
    load.read_feed(client)
    ids, read = Counter(alert.id for alert in held), Counter(alert.id for alert in load.feed)
    require(ids <= read, "The feed skipped an alert.")
    require(load.lost_cursors or ids == read, "The feed repeated an alert, or made one up.")
    return {"alerts": len(held), "reviews": sum(bool(alert.review) for alert in held)}
