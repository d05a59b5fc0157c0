"""Make the shipped encoder, the two shipped models and their cards."""

import logging
import shutil
from pathlib import Path

from benchmarks.data import CONDITIONS, MINILM, parser
from earlyrisk.model.encoder import Encoder
from earlyrisk.model.names import SHIPPED, SHIPPED_ENCODER
from earlyrisk.model.training import subjects
from earlyrisk.model.training.adapt import adapt
from earlyrisk.model.training.card import CARD_FILE, write_card
from earlyrisk.model.training.lessons import Task
from earlyrisk.model.training.recipe import Recipe
from earlyrisk.model.training.train import train

CARDS = Path(__file__).with_name("cards")
# Well under the 1% that is promised, because 500 users tell a rate only roughly. Both leave 90% of
# the validation set's short accounts alerted.
FALSE_ALERTS = {"depression": 0.004, "gambling": 0.002}


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--keep-encoder", action="store_true", help="train only the two models")
    arguments.add_argument("--only", nargs="+", choices=CONDITIONS, default=CONDITIONS)
    options = arguments.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("earlyrisk").setLevel(logging.INFO)
    data, encoder = options.data, SHIPPED / SHIPPED_ENCODER
    corpora = {name: subjects.usable(data.corpus(name, "train"), "training") for name in CONDITIONS}
    if not options.keep_encoder:
        shutil.rmtree(encoder, ignore_errors=True)
        tasks = [Task(name, corpus, data.extra(name)) for name, corpus in corpora.items()]
        adapt(Encoder(MINILM), tasks, encoder)
    shutil.copyfile(CARDS / "encoder.md", encoder / CARD_FILE)
    shutil.copyfile(CARDS / "encoder-LICENSE", encoder / "LICENSE")
    sections = {
        name: (CARDS / f"{name}.md").read_text().strip()
        for name in ("sources", "figures", "limits")
    }
    for name in options.only:
        recipe = Recipe.named(
            condition=name, objective="false_alerts", false_alerts=FALSE_ALERTS[name]
        )
        model = train(
            corpora[name],
            recipe,
            valid=data.corpus(name, "valid"),
            extra=data.extra(name),
            ordinary=data.ordinary("valid"),
        )
        model = model.with_config(encoder=SHIPPED_ENCODER)  # One copy serves both.
        write_card(model.config, SHIPPED / name, **sections)
        model.save(SHIPPED / name)


if __name__ == "__main__":
    main()
