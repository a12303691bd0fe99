"""The dialect's blocks: `model`, `tool`, `agent`, `prompt` and `turn`."""
