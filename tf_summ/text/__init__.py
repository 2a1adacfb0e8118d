"""Raw text: reading it from tables, tokenising it, and restoring it."""
