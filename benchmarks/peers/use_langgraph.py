"""LangGraph runs the agent. The other jobs need no graph, and use its chat model alone."""

from langchain_openai import ChatOpenAI
from langgraph.graph import MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

import task
from person import Person

chat = ChatOpenAI(base_url=task.URL, api_key=task.KEY, model=task.MODEL)
extractor = chat.with_structured_output(Person)
chat_with_tools = chat.bind_tools([task.lookup])

plan = StateGraph(MessagesState)
plan.add_node("model", lambda state: {"messages": [chat_with_tools.invoke(state["messages"])]})
plan.add_node("tools", ToolNode([task.lookup]))
plan.set_entry_point("model")
plan.add_conditional_edges("model", tools_condition)
plan.add_edge("tools", "model")
researcher = plan.compile()


def extract(text: str) -> Person:
    return extractor.invoke([("system", task.EXTRACTING), ("human", text)])


async def extract_async(text: str) -> Person:
    return await extractor.ainvoke([("system", task.EXTRACTING), ("human", text)])


def agent(question: str) -> str:
    opening = [("system", task.RESEARCHING), ("human", question)]
    return researcher.invoke({"messages": opening})["messages"][-1].content


def stream(prompt: str) -> str:
    return "".join(piece.content for piece in chat.stream(prompt))
