"""A fitted formula: how it predicts, reads, is exported and is saved."""
