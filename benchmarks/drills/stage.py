"""What every drill starts from: a folder, a seed, a tiny model, and servers that start at once."""

import multiprocessing
import os
import random
import re
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import httpx
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import StaticEmbedding
from tokenizers import Tokenizer, models, pre_tokenizers

from benchmarks.servers import DEADLINE, Server
from earlyrisk.model.corpus import Corpus, Post
from earlyrisk.model.device import Device
from earlyrisk.model.training.recipe import Recipe
from earlyrisk.model.training.train import train
from earlyrisk.service.cli.main import main

Counts = dict[str, float]

DETECTOR = "drill"
_CALM = ["garden", "football", "coffee", "train", "rain", "music", "bread", "holiday"]
_RISKY = ["hopeless", "empty", "worthless", "crying"]
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [__name__, "earlyrisk.service.http.app", "earlyrisk.service.http.server"]
)


def text(chance: random.Random, risky: bool) -> str:
    return " ".join(chance.choices(_RISKY if risky else _CALM, k=4))


def tiny_model(folder: Path) -> Path:
    """Its encoder is a mean of word vectors, so a post's vector does not vary with its batch."""
    words = {word: n for n, word in enumerate(["[UNK]", *_CALM, *_RISKY])}
    tokenizer = Tokenizer(models.WordLevel(words, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    weights = torch.randn(len(words), 16, generator=torch.Generator().manual_seed(0))
    encoder = SentenceTransformer(modules=[StaticEmbedding(tokenizer, weights)], device="cpu")
    encoder.save(str(folder / "encoder"), create_model_card=False)
    chance, labels = random.Random(0), {str(n): int(n % 3 == 0) for n in range(40)}
    posts = {
        user: [Post(text(chance, label == 1 and n >= 2)) for n in range(8)]
        for user, label in labels.items()
    }
    recipe = Recipe.named("paper", encoder=str(folder / "encoder"), k=4, epochs=6, batch_size=16)
    device = Device.choose("cpu", "fp32")
    train(Corpus(posts, labels), recipe, out=folder / DETECTOR, device=device, cache=None)
    return folder / DETECTOR


@dataclass(frozen=True)
class Stage:
    folder: Path
    model: Path
    seed: int = 0

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    @property
    def serving(self) -> list[str]:
        """The `serve` options for the tiny model."""
        detector = f"{self.model},threshold=0.5"
        return ["--detector", detector, "--device", "cpu", "--precision", "fp32"]

    def server(self, *options: str) -> "Forked":
        return Forked(self.new_folder() / "server.log", *self.serving, *options)


class Forked(Server):
    """The real command, in a fork of a process that has imported torch. It starts ready."""

    def __init__(self, log: Path, *options: str) -> None:
        super().__init__(*options)
        self.log = log

    def _started(self) -> bool:
        assert self.process.poll() is None, f"The server did not start:\n{self.log.read_text()}"
        return status(self, "healthz") == 200

    def _launch(self) -> "_Fork":
        return _Fork(list(self.command), self.log)


class _Fork:
    """As much of `subprocess.Popen` as a `Process` needs."""

    def __init__(self, command: list[str], log: Path) -> None:
        self._process = _FORKS.Process(target=_serve, args=(command, log), daemon=True)
        self._process.start()
        self.kill, self.wait = self._process.kill, self._process.join

    def poll(self) -> int | None:
        return self._process.exitcode


def _serve(command: list[str], log: Path) -> None:
    with log.open("a") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    sys.argv = command
    main()


def status(server: Server, probe: str) -> int | None:
    try:
        return _get(f"{server.url}/{probe}").status_code
    except httpx.TransportError:
        return None


def metric(url: str, name: str) -> float:
    [value] = re.findall(rf"^{name} (.*)", _get(f"{url}/metrics").text, re.MULTILINE)
    return float(value)


def _get(url: str) -> httpx.Response:
    # It is plain HTTP, and loading the certificates would take longer than the request.
    return httpx.get(url, timeout=DEADLINE, trust_env=False, verify=False)
