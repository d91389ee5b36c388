"""Users' tables and the built-in problems. Nothing is imported here: `split` must load without pandas."""
