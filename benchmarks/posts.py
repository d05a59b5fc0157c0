"""The post classifier: the default recipe, the paper's Table 2 and Figure 2, and speed."""

from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import transformers
from matplotlib.figure import Figure

from benchmarks import baselines, servers
from benchmarks.data import Data, parser, row
from benchmarks.speed.load import seconds
from earlyrisk.model.api import (
    Augmentation,
    Classifier,
    PostMeasures,
    PostRecipe,
    SinglePost,
    measure_posts,
    read_posts,
    train_classifier,
)

TRANSLATOR = "google/flan-t5-base"
STUDIED = "distilbert/distilbert-base-uncased"


def part(data: Data, name: str, split: str) -> list[SinglePost]:
    return read_posts(data.folder / "posts" / name / f"{split}.tsv")


def trained(data: Data, name: str, recipe: PostRecipe) -> tuple[Path, Classifier]:
    """It is kept, so a stopped benchmark carries on."""
    settings = f"{Path(recipe.model).name}-k{recipe.augmentation.k}-merge{recipe.merge}"
    out = baselines.MODELS / f"{name}-{recipe.name}-{settings}"
    posts, valid = part(data, name, "train"), part(data, name, "valid")
    return out, train_classifier(posts, recipe, out=out, valid=valid)


def measured(data: Data, name: str, recipe: PostRecipe) -> list[PostMeasures]:
    """On `valid` and on `test`."""
    _, classifier = trained(data, name, recipe)
    parts = [part(data, name, split) for split in ("valid", "test")]
    found = [classifier.predict([post.text for post in posts]) for posts in parts]
    return [
        measure_posts([each.label for each in own], [post.label or 0 for post in posts])
        for own, posts in zip(found, parts, strict=True)
    ]


def report(name: str, both: list[PostMeasures]) -> None:
    cells = (
        "{:.2f} | {:.2f} | {:.3f} ({:.2f}-{:.2f})".format(
            m.precision, m.recall, m.f1, *m.intervals["f1"]
        )
        for m in both
    )
    row(name, *cells)


def default(data: Data) -> None:
    for name in ("bluesky", "rhmd"):
        report(name, measured(data, name, PostRecipe()))


def study(data: Data, figure_path: Path = Path("docs/figures/paraphrases.png")) -> None:
    """The paper's cleaning, length and fixed threshold, on a model and a rate that a CPU allows."""
    base = PostRecipe.named(
        "paper", model=STUDIED, epochs=2, batch_size=16, rate=5e-5, tune_embeddings=False
    )

    @cache
    def run(k: int, merge: int) -> list[PostMeasures]:
        augmentation = Augmentation(k, TRANSLATOR)
        return measured(data, "bluesky", replace(base, augmentation=augmentation, merge=merge))

    for k, merge in ((0, 1), (1, 1), (1, 5), (2, 1), (3, 1)):
        report(f"k = {k}" + ", five folds merged" * (merge > 1), run(k, merge))
    figure = Figure(figsize=(5, 3.2), layout="constrained")
    axes = figure.subplots()
    for place, split in enumerate(("valid", "test")):
        own = [run(k, 1)[place] for k in range(4)]
        spans = np.abs([np.subtract(each.intervals["f1"], each.f1) for each in own]).T
        ks = np.arange(4) + 0.06 * place - 0.03
        axes.errorbar(ks, [each.f1 for each in own], spans, marker="o", capsize=3, label=split)
    axes.set(xlabel="k, paraphrases of a post", ylabel="F1, with 95% intervals", xticks=range(4))
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(figure_path, dpi=110)


def speed(data: Data) -> None:
    out, classifier = trained(data, "bluesky", PostRecipe())
    texts = [post.text for post in part(data, "bluesky", "test")]
    pipeline = transformers.pipeline(
        "text-classification", str(out), batch_size=32, truncation=True
    )
    theirs: list[str] = []
    plain = seconds(lambda: theirs.extend(each["label"] for each in pipeline(texts)))
    row("the `transformers` pipeline", f"{len(texts) / plain:.0f} posts a second")
    same = np.mean(np.array(theirs, int) == [each.label for each in classifier.predict(texts)])
    with servers.serving("sqlite", ["gambling"], "--post-model", str(out)) as (_, client):
        client.classify(texts[:8])
        for name, run in (("library", classifier.predict), ("HTTP", client.classify)):
            ours = seconds(partial(run, texts))
            row(name, f"{len(texts) / ours:.0f} posts a second", f"{plain / ours:.1f}x")
    row("labels the same", f"{same:.2%} of {len(texts)}")


def main() -> None:
    parts = {"default": default, "study": study, "speed": speed}
    arguments = parser(__doc__)
    arguments.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    options = arguments.parse_args()
    row("", *(f"{split}: precision | recall | F1" for split in ("valid", "test")))
    for name in options.only:
        parts[name](options.data)


if __name__ == "__main__":
    main()
