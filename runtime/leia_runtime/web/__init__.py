"""The HTTP stack of providers and `net`. It imports httpx, so import it where first needed."""
