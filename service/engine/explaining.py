"""Explaining a past decision from its stored set, with no encoding."""

from collections.abc import Mapping

from earlyrisk.model import vectors
from earlyrisk.model.attribution import explain
from earlyrisk.model.model import Model
from earlyrisk.service.engine import records
from earlyrisk.service.engine.reader import Reader
from earlyrisk.service.errors import ConflictError, InvalidError, NotFoundError
from earlyrisk.service.schema import AttributedPost, Attributions
from earlyrisk.service.stores.contract import UserKey


def attributions(
    reader: Reader, models: Mapping[str, Model], key: UserKey, seq: int, detector: str | None
) -> Attributions:
    verdict = _verdict(reader, key, seq, detector)
    if verdict.logit is None:
        return Attributions(verdict.score, logit=0.0, baseline_logit=0.0, posts=[])
    if verdict.model not in models:
        raise ConflictError(
            f"That decision was made by model {verdict.model}, which is no longer loaded. "
            f"Serve that model again, under any name, to explain it."
        )
    model = models[verdict.model]
    post_fields = [records.post_field(kept) for kept in verdict.kept]
    vector_fields = [
        records.vector_field(model.reads_as, verdict.screens, kept) for kept in verdict.kept
    ]
    own = records.verdicts_field(seq)
    fields = reader.record(key, [own, *post_fields, *vector_fields]).fields
    if own not in fields or verdict not in records.decode_verdicts(fields[own]):
        raise NotFoundError("user: they were erased while this was being read.")
    held = [vectors.from_bytes(fields[name]) for name in vector_fields]
    explanation = explain(model, held, verdict.logit)
    posts = [records.decode_post(fields[name]).post() for name in post_fields]
    attributed = [
        AttributedPost(kept, post.id, post.date, post.content, share)
        for kept, post, share in zip(verdict.kept, posts, explanation.attributions, strict=True)
    ]
    attributed.sort(key=lambda post: post.attribution, reverse=True)
    return Attributions(verdict.score, explanation.logit, explanation.baseline_logit, attributed)


def _verdict(reader: Reader, key: UserKey, seq: int, detector: str | None) -> records.Verdict:
    field = records.verdicts_field(seq)
    record = reader.record(key, [field])
    if field not in record.fields:
        raise NotFoundError(f"seq: this user has posts 1 to {records.head_of(record).posts}.")
    verdicts = {each.detector: each for each in records.decode_verdicts(record.fields[field])}
    if detector is None:
        if len(verdicts) > 1:
            raise InvalidError(f"detector: name one of {', '.join(verdicts)}.")
        [detector] = verdicts
    if detector not in verdicts:
        raise NotFoundError(f"detector: that post was judged only by {', '.join(verdicts)}.")
    return verdicts[detector]
