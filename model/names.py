"""The models that ship in the package."""

from pathlib import Path

SHIPPED = Path(__file__).parent / "shipped"
SHIPPED_NAMES = ("depression", "gambling")
SHIPPED_ENCODER = "earlyrisk-MiniLM-L6"
