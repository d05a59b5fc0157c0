"""From text to scores: encoders, the set transformer, corpora, training and measures."""
