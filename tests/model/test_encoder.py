import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sentence_transformers import SentenceTransformer
from transformers import BertModel, DistilBertModel, RobertaModel, XLMRobertaModel

from earlyrisk.model import hub
from earlyrisk.model.device import Device
from earlyrisk.model.embedding import embed
from earlyrisk.model.encoder import Encoder
from earlyrisk.model.errors import ModelError, SettingError
from earlyrisk.model.pacing import passes
from tests import tiny

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


@pytest.fixture(scope="module")
def encoder(tmp_path_factory, cpu):
    return Encoder(str(tiny.save_transformer(tmp_path_factory.mktemp("bert"))), cpu)


def test_vectors_are_those_of_sentence_transformers_in_the_order_given(encoder):
    texts = ["rain", tiny.RISKY * 3, tiny.CALM, "rain"]
    expected = SentenceTransformer(str(encoder.folder), device="cpu").encode(texts)
    np.testing.assert_allclose(np.concatenate(encoder.encode(texts)), expected, atol=2e-3)


@pytest.mark.parametrize("kind", [RobertaModel, XLMRobertaModel, BertModel, DistilBertModel])
def test_the_packed_path_is_taken_where_it_suits_and_changes_no_vector(kind, tmp_path, cpu):
    folder = tiny.save_transformer(tmp_path, window=80, kind=kind)
    encoder, texts = (
        Encoder(str(folder), cpu),
        [" ".join(tiny.CALM_WORDS * 9)[:n] for n in (4, 60, 250, 400)],
    )
    expected = SentenceTransformer(str(folder), device="cpu").encode(texts)
    np.testing.assert_allclose(np.concatenate(encoder.encode(texts)), expected, atol=2e-3)
    assert (encoder._packed is None) == (kind is DistilBertModel)


def test_a_blank_post_has_no_vectors(encoder):
    assert [each.shape for each in encoder.encode(["", " \n", "rain"])] == [
        (0, 16),
        (0, 16),
        (1, 16),
    ]
    assert encoder.encode([]) == []


@given(st.integers(1, 400))
def test_windows_cover_every_word_and_each_fits_the_encoder(encoder, count):
    words = [f"w{n}" for n in range(count)]
    windows = [text.split() for text, _ in encoder.windows([" ".join(words)])[0]]
    assert {word for window in windows for word in window} == set(words)
    assert max(map(len, windows)) <= 30
    assert (len(windows) == 1) == (count <= 30)


@given(st.lists(st.integers(1, 300), max_size=60), st.integers(1, 1_000))
def test_passes_hold_everything_once_within_the_budget(lengths, budget):
    groups = list(passes(lengths, budget))
    assert sorted(position for group in groups for position in group) == list(range(len(lengths)))
    assert all(len(g) == 1 or len(g) * max(lengths[p] for p in g) <= budget for g in groups)


def test_the_cache_spares_the_encoder_and_holds_no_text(encoder, tmp_path, monkeypatch):
    texts = [tiny.RISKY, "", "garden " * 80]
    first = embed(encoder, texts, cache=tmp_path / "cache")
    monkeypatch.setattr(encoder, "forward", None)
    for before, after in zip(first, embed(encoder, texts, cache=tmp_path / "cache"), strict=True):
        np.testing.assert_array_equal(before, after)
    [file] = (tmp_path / "cache").iterdir()
    assert b"hopeless" not in file.read_bytes()
    assert file.stat().st_mode & 0o077 == 0


def test_a_folder_with_only_a_pickle_is_refused(tmp_path, cpu):
    (tmp_path / "pytorch_model.bin").write_bytes(b"")
    with pytest.raises(ModelError, match="safetensors"):
        Encoder(str(tmp_path), cpu)


def test_a_missing_folder_is_named(tmp_path, cpu):
    with pytest.raises(ModelError, match="is no folder"):
        Encoder(str(tmp_path / "gone"), cpu)


def test_a_device_that_is_not_there_is_refused():
    with pytest.raises(SettingError, match="no device 'cuda:99'"):
        Device.choose("cuda:99")


def test_a_hub_encoder_needs_no_network_after_its_first_use(monkeypatch):
    folder, download = hub.locate(MINILM), hub.snapshot_download

    def offline(*arguments, local_files_only, **options):
        assert local_files_only
        return download(*arguments, local_files_only=True, **options)

    monkeypatch.setattr(hub, "snapshot_download", offline)
    assert hub.locate("all-MiniLM-L6-v2") == folder


def test_the_fast_precision_agrees_with_fp32(cpu):
    texts = ["I repotted the basil today.", "Nothing has felt worth doing for months. " * 60]
    exact, fast = (
        np.concatenate(Encoder(MINILM, each).encode(texts)) for each in (cpu, Device.choose())
    )
    assert (exact.astype(float) * fast).sum(axis=1).min() > 0.995
