"""What the bot says when it was asked nothing that it can do here."""

HELP = (
    "Say tasks to see what waits for your answer, run to start a workflow, "
    "or login for a link that signs you in to sayso's pages. "
    "Nothing typed in this chat decides a request: use the buttons on its card."
)
IN_PRIVATE = "Say that to me in our personal chat, where only you see the answer."
NO_TASK_HERE = "That did not decide anything. To answer a request, use the buttons on its card."
