"""From text to scores: encoders, the set transformer, corpora, training and measures."""

import os

# Set here because huggingface_hub reads it once, when it is first imported.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
