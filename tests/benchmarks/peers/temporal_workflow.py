"""One approval as a Temporal workflow, with an update as the decision."""

from temporalio import workflow


@workflow.defn
class Deploy:
    def __init__(self):
        self.outcome = None

    @workflow.run
    async def run(self, given: dict) -> str:
        await workflow.wait_condition(lambda: self.outcome is not None)
        return self.outcome

    @workflow.update
    def decide(self, outcome: str) -> str:
        self.outcome = outcome
        return outcome
