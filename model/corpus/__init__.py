"""Reading corpora and labels."""
