"""Rows, the `eval.case` calls of a block: loading their data, running them, noting their steps."""
