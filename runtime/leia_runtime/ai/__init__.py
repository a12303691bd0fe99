"""The AI dialect: messages, tools, turns, agents and all that is built on them."""
