"""The `llm` helpers that turn tables into metadata tables, with no provider, tool or file."""
