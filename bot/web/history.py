"""The history, as plain sentences."""

from sayso.engine.state import Event
from sayso.engine.status import Outcome, TaskStatus
from sayso.engine.view import BUTTONS, where


def sentence(event: Event) -> str | None:
    """None for an event that only repeats the vote before it."""
    who, data = event.actor, event.data
    route = where(str(data.get("via")))
    channel = f"{data.get('channel')} {where(str(data.get('platform')))}"
    match event.type:
        case "asked":
            return f"{who} asked."
        case "voted":
            role = f", as one of {data['role']}" if data.get("role") else ""
            admin = ", as an admin who is not an approver" if data.get("override") else ""
            return f"{who} {data['outcome']} {route}{role}{admin}."
        case "refused":
            verb = BUTTONS[Outcome(str(data["outcome"]))].lower()
            return f"{who} tried to {verb} {route}, and was told: “{data['reason']}”"
        case "commented":
            return f"{who} commented {route}."
        case TaskStatus.APPROVED | TaskStatus.REJECTED | TaskStatus.ANSWERED:
            return None
        case TaskStatus.EXPIRED:
            return "It expired without an answer."
        case TaskStatus.CANCELLED:
            return f"{who} cancelled it {route}."
        case "posted":
            return f"Posted to {channel}."
        case "delivery_failed":
            return f"The message to {channel} failed: {data['error']}"
        case "delivery_retried":
            return f"{who} retried the message to {data['channel']}."
        case "called":
            return f"The callback reached {data['connection']}."
        case "call_failed":
            return f"The callback to {data['connection']} failed: {data['error']}"
    # A newer replica may have written it, and the history must not hide anything.
    return event.type.replace("_", " ").capitalize() + (f" by {who}." if who else ".")
