"""Parity and speed of the models' path on a GPU: `python benchmarks/gpu_check.py`.

It needs only torch and sentence-transformers: no install, no data and no download. The posts are
the package's model-written ones, joined to the lengths of real posts.
"""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from types import ModuleType

import numpy as np
import torch
from sentence_transformers import SentenceTransformer

if __name__ == "__main__":  # Gives model/ its installed name.
    sys.modules["earlyrisk"] = root = ModuleType("earlyrisk")
    root.__path__ = [str(Path(__file__).resolve().parents[1])]

from earlyrisk.model.architecture import Architecture
from earlyrisk.model.device import Device
from earlyrisk.model.encoder import Encoder
from earlyrisk.model.names import SHIPPED, SHIPPED_ENCODER
from earlyrisk.model.network import SetTransformer

K, LOWEST_COSINE, MOST_DRIFT = 32, 0.998, 0.02


def posts(count: int) -> list[str]:
    paths = sorted((SHIPPED.parent / "training" / "written").glob("*/*.txt"))
    lines = [line for path in paths for line in path.read_text("utf-8").splitlines()]
    random = np.random.default_rng(0)
    sizes = random.lognormal(0.3, 0.9, count).round().clip(1, 6).astype(int)
    return [" ".join(lines[i] for i in random.choice(len(lines), int(size))) for size in sizes]


def sets_of(vectors: np.ndarray) -> list[list[np.ndarray]]:
    """One set of K for each post, as under `recent`."""
    rows = list(vectors)
    return [rows[max(0, end - K) : end] for end in range(1, len(rows) + 1)]


def network_on(device: Device, dimension: int) -> SetTransformer:
    torch.manual_seed(0)
    network = SetTransformer(Architecture(dimension))
    torch.nn.init.normal_(network.head.weight, std=0.2)
    return network.frozen(device)


def plain(device: Device) -> Callable[[list[str]], tuple[np.ndarray, np.ndarray]]:
    encoder = SentenceTransformer(str(SHIPPED / SHIPPED_ENCODER), device=str(device.place))
    encoder.to(device.dtype)
    network = network_on(device, encoder.get_embedding_dimension() or 0)

    def run(texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
        sets = sets_of(vectors := encoder.encode(texts, batch_size=32))
        batches = (sets[start : start + 64] for start in range(0, len(sets), 64))
        return vectors, np.concatenate([network.logits(each, 64 * K) for each in batches])

    return run


def ours(device: Device) -> Callable[[list[str]], tuple[np.ndarray, np.ndarray]]:
    encoder = Encoder(SHIPPED_ENCODER, device)
    network = network_on(device, encoder.dimension)

    def run(texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
        vectors = np.array([windows[0] for windows in encoder.encode(texts)])
        return vectors, network.logits(sets_of(vectors), 2 * device.batch_tokens)

    return run


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--device", default="cuda")
    arguments.add_argument("--posts", type=int, default=20_000)
    options = arguments.parse_args()
    device, texts = Device.choose(options.device), posts(options.posts)
    product, few = ours(device), texts[:256]
    (vectors, logits), (exact, expected) = product(few), plain(Device.choose("cpu", "fp32"))(few)
    cosine = float(torch.cosine_similarity(torch.tensor(vectors), torch.tensor(exact)).min())
    drift = float((torch.tensor(logits).sigmoid() - torch.tensor(expected).sigmoid()).abs().max())
    print(
        f"{device}, against fp32 on the CPU: lowest cosine {cosine:.5f}, scores within {drift:.4f}"
    )
    rates = []
    for run in (plain(device), product):
        run(texts[: len(texts) // 10])
        start = perf_counter()
        run(texts)
        rates.append(len(texts) / (perf_counter() - start))
    print(f"posts a second: plain {rates[0]:.0f}, ours {rates[1]:.0f}: {rates[1] / rates[0]:.1f}x")
    if not (cosine >= LOWEST_COSINE and drift <= MOST_DRIFT):
        sys.exit("The parity check failed.")


if __name__ == "__main__":
    main()
