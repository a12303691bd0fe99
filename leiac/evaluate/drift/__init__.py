"""How a replayed run differs from its recording: as findings, and as edits for people to read."""
