"""A Bolt app that verifies a click and acknowledges it, on the web server that sayso uses.

/default is Bolt as it comes, which looks for the listener's `ack` every 10 ms. /inline has
`process_before_response`, which does not wait.
"""

import os
import re
import sys

import uvicorn
from slack_bolt.adapter.starlette.async_handler import AsyncSlackRequestHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.web.async_client import AsyncWebClient
from starlette.applications import Starlette
from starlette.routing import Route


async def acknowledge(ack):
    await ack()


def route(path, **options):
    env = os.environ
    client = AsyncWebClient(env["SAYSO_SLACK_BOT_TOKEN"], base_url=env["SAYSO_SLACK_API_URL"])
    app = AsyncApp(client=client, signing_secret=env["SAYSO_SLACK_SIGNING_SECRET"], **options)
    app.block_action(re.compile(""))(acknowledge)
    return Route(path, AsyncSlackRequestHandler(app).handle, methods=["POST"])


if __name__ == "__main__":
    routes = [route("/default"), route("/inline", process_before_response=True)]
    uvicorn.run(Starlette(routes=routes), host="127.0.0.1", port=int(sys.argv[1]), access_log=False)
