"""The agent loop, and the requests, messages and tools that it is made of."""
