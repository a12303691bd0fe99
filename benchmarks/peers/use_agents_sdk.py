"""The OpenAI Agents SDK, which is async inside, on Chat Completions."""

import agents
from openai import AsyncOpenAI

import task
from person import Person

agents.set_tracing_disabled(True)  # Or it sends every run to OpenAI.


@agents.function_tool(description_override=task.lookup.__doc__)
async def lookup(key: str) -> str:  # A plain function would cost it a thread.
    return task.lookup(key)


model = agents.OpenAIChatCompletionsModel(
    task.MODEL, AsyncOpenAI(base_url=task.URL, api_key=task.KEY)
)
extractor = agents.Agent("extractor", instructions=task.EXTRACTING, output_type=Person, model=model)
researcher = agents.Agent("researcher", instructions=task.RESEARCHING, tools=[lookup], model=model)
storyteller = agents.Agent("storyteller", model=model)


async def extract(text: str) -> Person:
    result = await agents.Runner.run(extractor, text)
    return result.final_output


extract_async = extract


async def agent(question: str) -> str:
    result = await agents.Runner.run(researcher, question)
    return result.final_output


async def stream(prompt: str) -> str:
    events = agents.Runner.run_streamed(storyteller, prompt).stream_events()
    raw = [event.data async for event in events if event.type == "raw_response_event"]
    return "".join(data.delta for data in raw if data.type == "response.output_text.delta")
