"""The language server. It reads sources and the manual, and runs none of the user's code."""
