"""What Slack tells an app about clicks and events."""

import secrets
import time

from sayso.bot.sandbox.slack.reading import Button, Json
from sayso.bot.sandbox.slack.workspace import APP_ID, BOT_USER_ID, TEAM_ID, Message, User, Workspace


def block_actions(
    workspace: Workspace, user: User, message: Message, button: Button, response_url: str
) -> Json:
    grid = workspace.enterprise_id
    return {
        "type": "block_actions",
        "api_app_id": APP_ID,
        # This is the app's workspace even when someone from another organisation clicks.
        "team": {"id": TEAM_ID, "domain": "sandbox"},
        "enterprise": {"id": grid, "name": "Sandbox"} if grid else None,
        "is_enterprise_install": False,
        "user": {"id": user.id, "username": user.name, "name": user.name, "team_id": user.team_id},
        "container": {
            "type": "message",
            "channel_id": message.channel,
            "message_ts": message.ts,
            "is_ephemeral": False,
        },
        "channel": {"id": message.channel},
        "message": message.to_json(),
        "state": {"values": {}},
        "trigger_id": secrets.token_hex(16),
        "response_url": response_url,
        "actions": [
            {**button.element, "block_id": button.block_id, "action_ts": workspace.next_ts()}
        ],
    }


def event_callback(workspace: Workspace, event: Json) -> Json:
    installation = {
        "enterprise_id": workspace.enterprise_id,
        "team_id": TEAM_ID,
        "user_id": BOT_USER_ID,
        "is_bot": True,
        "is_enterprise_install": False,
    }
    return {
        "type": "event_callback",
        "api_app_id": APP_ID,
        "team_id": TEAM_ID,
        "event_id": f"Ev{secrets.token_hex(5).upper()}",
        "event_time": int(time.time()),
        "authorizations": [installation],
        "event": {**event, "event_ts": workspace.next_ts()},
    }
