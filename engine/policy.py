"""Who may answer, cancel and see. Every route comes through here."""

from dataclasses import dataclass

from sayso.engine.errors import Forbidden, InvalidFields, Problem
from sayso.engine.people import Directory, is_agent
from sayso.engine.ports import Account, Standing
from sayso.engine.state import RunState, Task
from sayso.engine.status import Outcome
from sayso.engine.view import audience

_BARRED = {
    Standing.BOT: ("bot", "A bot cannot answer. This needs a person."),
    Standing.DEACTIVATED: ("deactivated", "A deactivated account cannot answer."),
    Standing.OUTSIDER: (
        "other_organisation",
        "Your account belongs to another organisation, so you cannot answer this.",
    ),
    Standing.LOOKUP_FAILED: (
        "lookup_failed",
        "sayso could not look up who you are, so your answer was not taken. "
        "Try again, or answer on the web page.",
    ),
}


@dataclass(frozen=True)
class Grounds:
    """Why an answer was allowed, for the history."""

    role: str | None = None
    override: bool = False


def identify(account: Account, task: Task, directory: Directory) -> str:
    """The person behind a chat account, or `Forbidden`."""
    if account.standing in _BARRED:
        code, reason = _BARRED[account.standing]
        raise Forbidden(reason, code=code)
    names = (*account.addresses, f"{account.platform}:{account.id}")
    candidates = list(dict.fromkeys(filter(None, map(directory.find, names))))
    if not candidates:
        raise Forbidden(
            "Your account has no e-mail address that sayso can read, so you cannot answer here.",
            code="no_address",
        )
    # An address that nobody has named is only another spelling of the account.
    known = directory.listed | _approvers(task, directory) | directory.records(task.owners)
    matches = [person for person in candidates if person in known]
    if len(matches) > 1:
        raise Forbidden(
            f"Your account matches more than one person ({', '.join(matches)}). "
            "If they are all you, ask an admin to list them as aliases.",
            code="ambiguous_account",
        )
    return (matches or candidates)[0]


def permit_answer(
    task: Task, actor: str, outcome: Outcome, directory: Directory, *, guest: bool = False
) -> Grounds:
    """Raises `Forbidden`, with the reason to show to that person."""
    if is_agent(actor):
        raise Forbidden("An agent token cannot answer. This needs a person.", code="agent")
    if outcome is Outcome.APPROVED and actor in _banned(task, directory):
        raise Forbidden(
            "You cannot approve your own request. Someone else must, or you can cancel it.",
            code="self_approval",
        )
    approvers = task.question.approvers
    if approvers is None and not guest:
        return Grounds()
    for name in approvers or ():
        if actor in directory.expand([name]):
            return Grounds(role=name if name in directory.roles else None)
    if actor in directory.admins:
        return Grounds(override=approvers is not None)
    if approvers is None:
        raise Forbidden("A guest can answer only where named as an approver.", code="guest")
    raise Forbidden(
        f"You ({actor}) are not an approver of this request. {audience(approvers)}.",
        code="not_an_approver",
    )


def require_a_possible_approver(task: Task, directory: Directory) -> None:
    if task.question.approvers is None:
        return
    permitted = _approvers(task, directory) | directory.admins
    if not permitted - _banned(task, directory):
        cause = (
            "the only people named may not approve their own request; "
            "add an approver, or set self_approval to true"
            if permitted
            else "the roles named have no members"
        )
        raise InvalidFields([Problem(("approvers",), f"nobody could approve this: {cause}")])


def may_manage(owners: list[str], actor: str, directory: Directory) -> bool:
    """Whether an actor may cancel something, as one of those who asked or as an admin."""
    return actor in directory.admins or actor in directory.records(owners)


def is_involved(task: Task, actor: str, directory: Directory) -> bool:
    return (
        may_manage(task.owners, actor, directory)
        or actor in _approvers(task, directory)
        or actor in directory.records(vote.person for vote in task.votes)
    )


def may_see_task(task: Task, actor: str, directory: Directory) -> bool:
    open_to_link_holders = task.question.approvers is None and not is_agent(actor)
    return open_to_link_holders or is_involved(task, actor, directory)


def may_see_run(state: RunState, actor: str, directory: Directory) -> bool:
    return may_manage(state.run.owners, actor, directory) or any(
        is_involved(task, actor, directory) for task in state.tasks.values()
    )


def _approvers(task: Task, directory: Directory) -> frozenset[str]:
    return directory.expand(task.question.approvers or ())


def _banned(task: Task, directory: Directory) -> frozenset[str]:
    return frozenset() if task.question.self_approval else directory.records(task.owners)
