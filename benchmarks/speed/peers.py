"""What a user could assemble elsewhere. Both encode the same windows as the product."""

import tempfile
from collections import defaultdict, deque
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from sentence_transformers import SentenceTransformer

from benchmarks.data import MINILM
from earlyrisk.model.corpus import Corpus
from earlyrisk.model.detector import load_detectors
from earlyrisk.model.device import Device
from earlyrisk.model.encoder import Encoder
from earlyrisk.model.network import pad
from earlyrisk.model.pacing import passes
from earlyrisk.model.vectors import Vector

Pipeline = Callable[[Corpus], object]


def plain(spec: str) -> Pipeline:
    """fp32 `encode` at batch 32, then a batched fp32 set transformer over the last K posts."""
    model = load_detectors([spec], device=Device.choose(precision="fp32"))[0].model
    encoder = SentenceTransformer(str(model.encoder.folder), model_kwargs={"dtype": torch.float32})

    def run(corpus: Corpus) -> None:
        sets: dict[str, deque[Vector]] = defaultdict(lambda: deque(maxlen=model.config.k))
        for posts in corpus.rounds():
            split = model.encoder.windows([post.content for _, post in posts])
            rows = iter(encoder.encode([text for own in split for text, _ in own], batch_size=32))
            for (user, _), own in zip(posts, split, strict=True):
                sets[user].append(np.mean(list(islice(rows, len(own))), axis=0))
            for start in range(0, len(posts), 64):
                batch = [sets[user] for user, _ in posts[start : start + 64]]
                model.network(*pad(batch, model.device.place)).cpu()

    return run


def tuned() -> Pipeline:
    """all-MiniLM-L6-v2 on ONNX Runtime: dynamic int8, sorted batches, encoding only."""
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic

    encoder = Encoder(MINILM)
    with tempfile.TemporaryDirectory() as folder:
        exact = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
        copy, quantised = Path(folder) / "exact.onnx", Path(folder) / "int8.onnx"
        copy.write_bytes(Path(exact).read_bytes())  # ONNX refuses the cache's links.
        quantize_dynamic(copy, quantised)
        session = onnxruntime.InferenceSession(quantised)

    def run(corpus: Corpus) -> None:
        texts = [post.content for posts in corpus.posts.values() for post in posts]
        windows = [window.ids for own in encoder.windows(texts) for window in own]
        for group in passes([len(ids) for ids in windows], 1_024):
            lengths = np.array([len(windows[position]) for position in group])
            mask = np.arange(lengths.max()) < lengths[:, None]
            ids = np.zeros(mask.shape, np.int64)
            ids[mask] = np.concatenate([windows[position] for position in group])
            inputs = {"input_ids": ids, "attention_mask": mask * 1, "token_type_ids": ids * 0}
            np.einsum("btd,bt->bd", session.run(None, inputs)[0], mask.astype(np.float32))

    return run
