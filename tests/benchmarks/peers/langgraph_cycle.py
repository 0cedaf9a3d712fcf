"""One approval as a LangGraph graph, on its synchronous SQLite checkpointer."""

from typing import TypedDict
from uuid import uuid4

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, interrupt


class Deploy(TypedDict, total=False):
    version: str
    outcome: str


def review(state):
    return {"outcome": interrupt(f"Deploy {state['version']}?")}


def build(connection):
    saver = SqliteSaver(connection)
    saver.setup()
    graph = StateGraph(Deploy).add_node(review).add_edge(START, "review").add_edge("review", END)
    return graph.compile(checkpointer=saver)


def cycle(graph, given, durability):
    thread = {"configurable": {"thread_id": uuid4().hex}}
    assert "__interrupt__" in graph.invoke(given, thread, durability=durability)
    ended = graph.invoke(Command(resume="approved"), thread, durability=durability)
    assert ended["outcome"] == "approved"
