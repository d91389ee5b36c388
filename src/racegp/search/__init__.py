"""The searches: `methods.resolve` checks the settings of one, and `methods.search` runs it."""
