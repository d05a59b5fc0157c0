"""Adding paraphrases of the minority class to a table of posts."""

from collections import Counter
from collections.abc import Sequence

from earlyrisk.model.errors import InputError
from earlyrisk.model.posts.table import SinglePost, require_both_labels
from earlyrisk.model.training.augmentation import Paraphrase


def augment(posts: Sequence[SinglePost], paraphrase: Paraphrase) -> list[SinglePost]:
    """The posts, and after them the paraphrases, each of which names its source."""
    require_both_labels(posts, 1, "augmenting")
    if any(post.paraphrase_of for post in posts):
        raise InputError("These posts already have paraphrases; give the first file, or use --k 0.")
    counts, ids = Counter(post.label for post in posts), Counter(post.id for post in posts)
    minority = [post for post in posts if post.label == int(counts[1] <= counts[0])]
    if shared := sum(ids[post.id] > 1 for post in minority):
        raise InputError(f"{shared} posts share an id; give each its own, or remove the column.")
    return [
        *posts,
        *(
            SinglePost(f"{post.id}~{number}", text, post.label, post.id)
            for post, own in zip(minority, paraphrase([p.text for p in minority]), strict=True)
            for number, text in enumerate(own, 1)
        ),
    ]
