"""Finds, reads and checks the workflow files."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from sayso.engine.config import Config
from sayso.engine.errors import Invalid, InvalidFields
from sayso.engine.workflow import Workflow
from sayso.engine.yamlfile import YamlFile


@dataclass(frozen=True)
class WorkflowFile:
    path: Path
    source: bytes
    workflow: Workflow


def workflow_paths(folder: Path) -> list[Path]:
    """Hidden files are passed over, since editors and file managers leave them about."""
    return sorted(
        path
        for path in folder.glob("*")
        if path.suffix.lower() in (".yaml", ".yml") and not path.name.startswith(".")
    )


def load_workflows(paths: Iterable[Path], config: Config) -> list[WorkflowFile]:
    """Raises one `Invalid` for the faults of every file."""
    loaded: dict[str, WorkflowFile] = {}
    faults: list[str] = []
    for path in paths:
        try:
            file = YamlFile.read(path)
            with file.blamed():
                workflow = Workflow.parse(file.data)
                workflow.check(config)
                if twin := loaded.get(workflow.name):
                    raise InvalidFields.at("name", f"{twin.path} has this name too")
            loaded[workflow.name] = WorkflowFile(path, file.source, workflow)
        except Invalid as error:
            faults.append(str(error))
    if faults:
        raise Invalid("\n".join(faults))
    return list(loaded.values())
