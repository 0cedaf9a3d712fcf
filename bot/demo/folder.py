"""Lays out the demo's installation from the example files that ship with sayso."""

from importlib.resources import files
from pathlib import Path

from ruamel.yaml import YAML


def write_installation(folder: Path, receiver_url: str) -> Path:
    """Returns the config's path. Every connection is turned towards the local receiver."""
    examples = files("sayso.manifests")
    config = YAML().load((examples / "sayso.yaml").read_text(encoding="utf-8"))
    for name, connection in config["connections"].items():
        connection["url"] = f"{receiver_url}/{name}"
    path = folder / "sayso.yaml"
    YAML().dump(config, path)
    (folder / "workflows").mkdir()
    workflow = (examples / "workflows" / "deploy.yaml").read_bytes()
    (folder / "workflows" / "deploy.yaml").write_bytes(workflow)
    return path
