"""The `llm`, `msg`, `history`, `chat` and `loop` modules, as Leia sees them."""
