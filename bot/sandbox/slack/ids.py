"""The ids of the simulated workspace, and of the app that is installed in it."""

TEAM_ID = "T0SANDBOX"
APP_ID = "A0SAYSO"
BOT_ID = "B0SAYSO"
BOT_USER_ID = "U0SAYSO"
