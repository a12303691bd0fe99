"""The floor: requests written by hand, and replies parsed but not validated."""

import json
from functools import cache

import httpx

import task

SETTINGS = {"base_url": task.URL, "headers": {"Authorization": f"Bearer {task.KEY}"}, "timeout": 60}
PATH = "chat/completions"
PARAMETERS = {"type": "object", "properties": {"key": {"type": "string"}}, "required": ["key"]}
TOOL = {"name": "lookup", "description": task.lookup.__doc__, "parameters": PARAMETERS}

client = httpx.Client(**SETTINGS)
async_client = cache(lambda: httpx.AsyncClient(**SETTINGS))


def request(settings: dict, **texts: str) -> dict:
    messages = [{"role": role, "content": text} for role, text in texts.items()]
    return {"model": task.MODEL, "messages": messages, **settings}


def extraction(text: str) -> dict:
    return request({"response_format": {"type": "json_object"}}, system=task.EXTRACTING, user=text)


def message_of(response: httpx.Response) -> dict:
    return response.json()["choices"][0]["message"]


def extract(text: str) -> dict:
    return json.loads(message_of(client.post(PATH, json=extraction(text)))["content"])


async def extract_async(text: str) -> dict:
    response = await async_client().post(PATH, json=extraction(text))
    return json.loads(message_of(response)["content"])


def agent(question: str) -> str:
    tools = [{"type": "function", "function": TOOL}]
    body = request({"tools": tools}, system=task.RESEARCHING, user=question)
    while "tool_calls" in (message := message_of(client.post(PATH, json=body))):
        body["messages"].append(message)
        for call in message["tool_calls"]:
            found = task.lookup(**json.loads(call["function"]["arguments"]))
            body["messages"].append({"role": "tool", "tool_call_id": call["id"], "content": found})
    return message["content"]


def stream(prompt: str) -> str:
    with client.stream("POST", PATH, json=request({"stream": True}, user=prompt)) as response:
        return "".join(
            choice["delta"].get("content", "")
            for line in response.iter_lines()
            if line.startswith("data: {")
            for choice in json.loads(line.removeprefix("data: "))["choices"]
        )
