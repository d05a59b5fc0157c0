"""Using a server's detectors in place of loading them: finding them, and replaying to them."""

from collections.abc import Iterable, Iterator, Sequence

from earlyrisk.model.corpus import Corpus, Post
from earlyrisk.model.decision import Decision
from earlyrisk.model.errors import SettingError
from earlyrisk.model.progress import progress
from earlyrisk.model.rounds import batched_rounds
from earlyrisk.model.spec import Spec, refuse_duplicates
from earlyrisk.service.client import Client
from earlyrisk.service.limits import Limits
from earlyrisk.service.schema import DetectorInfo, Info, Right


def served_detectors(info: Info, written: Sequence[str]) -> list[DetectorInfo]:
    """The server's detectors that were asked for, by name or as written when it was started."""
    served = {detector.name: detector for detector in info.detectors}
    found = [served.get(text) or _match(Spec.parse(text), served) for text in written]
    refuse_duplicates(detector.name for detector in found)
    return found


def replay_to(client: Client, corpus: Corpus, detectors: Sequence[str]) -> Iterator[Decision]:
    """Check the key and the detectors now; then stream a corpus to the cohort, round by round."""
    info = client.info()
    require(info, "ingest", "read")
    names = {detector.name for detector in served_detectors(info, detectors)}

    def decisions() -> Iterator[Decision]:
        with progress("Replaying", corpus.post_count) as advance:
            for batch in batched_rounds(corpus, 256):
                for posts in in_requests([(user, post) for user, _, post in batch], info.limits):
                    yield from (each for each in client.send(posts) if each.detector in names)
                    advance(len(posts))

    return decisions()


def require(info: Info, *rights: Right) -> None:
    """Called before sending anything, so that no posts are stored for work that cannot end."""
    for right in rights:
        if right not in info.rights:
            raise SettingError(
                f"This needs a key with the right `{right}`; give another --api-key."
            )


def _match(spec: Spec, served: dict[str, DetectorInfo]) -> DetectorInfo:
    detector = served.get(spec.name) or served.get(spec.name.partition(":")[0])
    if (
        detector is None
        or spec.selection not in (None, detector.selection)
        or spec.threshold not in (None, detector.threshold)
        or spec.consecutive not in (1, detector.consecutive)
    ):
        raise SettingError(
            f"The server has no detector {spec.name} with those settings. It runs "
            f"{', '.join(served)}: name one of them, or start it with this --detector."
        )
    return detector


def in_requests(
    batch: Iterable[tuple[str, Post]], limits: Limits
) -> Iterator[list[dict[str, object]]]:
    posts: list[dict[str, object]] = []
    size = 0
    for user, post in batch:
        # JSON spends at most twelve bytes on a character.
        most = 12 * len(f"{user}{post.text}{post.title}{post.id}") + 100
        if posts and (
            len(posts) == limits.max_request_posts or size + most > limits.max_request_bytes
        ):
            yield posts
            posts, size = [], 0
        posts.append(
            {"user": user, "text": post.text, "title": post.title, "date": post.date, "id": post.id}
        )
        size += most
    yield posts
