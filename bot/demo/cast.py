"""The sample people whom a visitor can be. The example config gives them their rights."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Persona:
    name: str
    part: str
    rights: str

    @property
    def key(self) -> str:
        return self.name.lower()

    @property
    def email(self) -> str:
        return f"{self.key}@example.com"


ANA = Persona("Ana", "Approver", "is a release manager, and may approve or reject.")
BO = Persona("Bo", "Approver", "is a release manager too. The first answer wins.")
CY = Persona("Cy", "Requester", "asked for all of this, and may cancel but not approve.")
DEE = Persona("Dee", "Bystander", "can read the channels, and is refused in private.")
ROOT = Persona("Root", "Admin", "may answer anything, which the history marks as an override.")

CAST = {persona.key: persona for persona in (ANA, BO, CY, DEE, ROOT)}
