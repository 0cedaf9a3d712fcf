"""Lays out the demo's installation from the example files that ship with sayso."""

from importlib.resources import files
from pathlib import Path

from ruamel.yaml import YAML

SECRET_VARIABLE = "RECEIVER_SECRET"


def write_installation(folder: Path, receiver_url: str, model_url: str) -> Path:
    """Returns the config's path. Every connection and every agent is pointed at a simulator."""
    examples = files("sayso.manifests")
    config = YAML().load((examples / "sayso.yaml").read_text(encoding="utf-8"))
    for name, connection in config["connections"].items():
        connection.update(url=f"{receiver_url}/{name}", secret_env=SECRET_VARIABLE)
    for agent in config["agents"].values():
        agent.update(model="scripted", base_url=model_url)
    path = folder / "sayso.yaml"
    YAML().dump(config, path)
    (folder / "workflows").mkdir()
    for workflow in (examples / "workflows").iterdir():
        (folder / "workflows" / workflow.name).write_bytes(workflow.read_bytes())
    return path
