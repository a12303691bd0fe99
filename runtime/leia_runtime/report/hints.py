"""What to do about an error whose message is upstream's, and so must stay as programs know it."""

_HINTS = {
    "llm provider not configured": (
        "set LEIA_LLM_PROTOCOL (such as openai, anthropic or ollama), LEIA_LLM_MODEL and, if"
        " needed, LEIA_LLM_BASE_URL and LEIA_LLM_API_KEY; or replay a recording"
    ),
    "unsupported llm provider protocol": (
        "the protocols are openai, openai_compatible, anthropic, anthropic_compatible, ollama and"
        " gemini"
    ),
    "snapshot not found": "a token works once, and only with the store that its pause was saved in",
}


def hint_lines(message: str) -> list[str]:
    """The line to show a person under this message, if there is one."""
    hint = _HINTS.get(message) or _HINTS.get(message.partition(' "')[0])
    return [f"  hint: {hint}"] if hint else []
