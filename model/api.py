"""The Python interface for research: read, embed, train, replay and evaluate."""

from earlyrisk.model.attribution import Explanation, explain
from earlyrisk.model.corpus import Corpus, Post, read_corpus, read_labels
from earlyrisk.model.decision import Classification, Decision
from earlyrisk.model.detector import Detector, load_detectors
from earlyrisk.model.device import Device
from earlyrisk.model.embedding import embed
from earlyrisk.model.encoder import Encoder
from earlyrisk.model.errors import EarlyRiskError
from earlyrisk.model.evaluation import Measures, evaluate, read_decisions, sweep, write_decisions
from earlyrisk.model.model import Model
from earlyrisk.model.policy import Policy, Threshold
from earlyrisk.model.posts.augment import augment
from earlyrisk.model.posts.classifier import Classifier
from earlyrisk.model.posts.cleaning import clean
from earlyrisk.model.posts.measures import PostMeasures, measure_posts
from earlyrisk.model.posts.merge import merge_classifiers
from earlyrisk.model.posts.recipe import PostRecipe
from earlyrisk.model.posts.table import SinglePost, read_posts
from earlyrisk.model.posts.train import train_classifier
from earlyrisk.model.reading import read
from earlyrisk.model.replay import replay
from earlyrisk.model.selection import Selection
from earlyrisk.model.training.augmentation import Augmentation
from earlyrisk.model.training.examples import Example
from earlyrisk.model.training.recipe import Recipe
from earlyrisk.model.training.train import train
from earlyrisk.model.vectors import PostSet

__all__ = [
    "Augmentation",
    "Classification",
    "Classifier",
    "Corpus",
    "Decision",
    "Detector",
    "Device",
    "EarlyRiskError",
    "Encoder",
    "Example",
    "Explanation",
    "Measures",
    "Model",
    "Policy",
    "Post",
    "PostMeasures",
    "PostRecipe",
    "PostSet",
    "Recipe",
    "Selection",
    "SinglePost",
    "Threshold",
    "augment",
    "clean",
    "embed",
    "evaluate",
    "explain",
    "load_detectors",
    "measure_posts",
    "merge_classifiers",
    "read",
    "read_corpus",
    "read_decisions",
    "read_labels",
    "read_posts",
    "replay",
    "sweep",
    "train",
    "train_classifier",
    "write_decisions",
]
