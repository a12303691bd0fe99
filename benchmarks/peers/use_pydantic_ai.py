"""pydantic-ai, which is async inside, on Chat Completions."""

from pydantic_ai import Agent, NativeOutput
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

import task
from person import Person

model = OpenAIChatModel(task.MODEL, provider=OpenAIProvider(base_url=task.URL, api_key=task.KEY))
extractor = Agent(model, output_type=NativeOutput(Person), instructions=task.EXTRACTING)
researcher = Agent(model, instructions=task.RESEARCHING)
storyteller = Agent(model)


@researcher.tool_plain(description=task.lookup.__doc__)
async def lookup(key: str) -> str:  # A plain function would cost it a thread.
    return task.lookup(key)


async def extract(text: str) -> Person:
    result = await extractor.run(text)
    return result.output


extract_async = extract


async def agent(question: str) -> str:
    result = await researcher.run(question)
    return result.output


async def stream(prompt: str) -> str:
    async with storyteller.run_stream(prompt) as result:
        pieces = result.stream_text(delta=True, debounce_by=None)
        return "".join([piece async for piece in pieces])
