"""The paper's way to train: every epoch, one random set of K posts for each subject."""

import numpy as np

from earlyrisk.model.training.loop import Epoch
from earlyrisk.model.training.subjects import Subjects


class RandomSets:
    def __init__(self, subjects: Subjects, k: int) -> None:
        self._posts = subjects.posts
        self._labels, self._k = subjects.labels, k

    def __call__(self, random: np.random.Generator) -> Epoch:
        sets = [[own[i] for i in random.permutation(len(own))[: self._k]] for own in self._posts]
        return Epoch(sets, self._labels, np.zeros(len(sets)))
