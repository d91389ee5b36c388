"""The operator table, flat trees, and how trees are made and varied."""
