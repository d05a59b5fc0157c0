"""Splitting posts so that a paraphrase stays with its source, and never reaches validation."""

import logging
from collections.abc import Sequence

from earlyrisk.model.posts.cleaning import clean
from earlyrisk.model.posts.table import SinglePost, require_both_labels
from earlyrisk.model.training.merging import stratified, validation_parts

log = logging.getLogger(__name__)

Posts = Sequence[SinglePost]


def for_training(posts: Posts, valid: Posts | None, seed: int) -> tuple[Posts, Posts]:
    """The training and the validation posts."""
    posts = [post for post in posts if post.text.strip()]
    require_both_labels(posts, 1, "training")
    if valid is None:
        originals = _originals(posts)
        require_both_labels(originals, 2, "training with no --valid")
        labels = [post.label or 0 for post in originals]
        (_, held), *_ = stratified(labels, validation_parts(labels), seed)
        valid = [originals[place] for place in held]
        posts = _without(posts, valid)
    valid = _originals(valid)
    require_both_labels(valid, 1, "validation")
    kept = apart_from(valid, posts)
    if not (kept and {0, 1} <= {post.label for post in kept}):
        log.warning("The validation posts are also trained on: figures will flatter.")
        return posts, valid
    if len(kept) < len(posts):
        log.info("%d training posts repeat validation posts: left out.", len(posts) - len(kept))
    return kept, valid


def apart_from(valid: Posts, posts: Posts) -> Posts:
    """Without those that have a validation post's words, nor the paraphrases of either."""
    texts, own = {clean(post.text) for post in valid}, {post.id for post in _originals(posts)}
    repeats = [post for post in posts if clean(post.text) in texts]
    return _without(posts, [*repeats, *(post for post in valid if post.id not in own)])


def folds(posts: Posts, count: int, seed: int) -> list[Posts]:
    """What each of `count` networks is trained on: all but one stratified part."""
    if count == 1:
        return [posts]
    originals = _originals(posts)
    require_both_labels(originals, count, f"merging {count} folds")
    parts = stratified([post.label or 0 for post in originals], count, seed)
    return [_without(posts, [originals[place] for place in held]) for _, held in parts]


def _originals(posts: Posts) -> Posts:
    return [post for post in posts if not post.paraphrase_of]


def _without(posts: Posts, held: Posts) -> Posts:
    gone, ids = set(held), {post.id for post in held}
    return [post for post in posts if post not in gone and post.paraphrase_of not in ids]
