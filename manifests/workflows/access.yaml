# sayso run access --requester cy@example.com --input system=orders-db --input reason="Ticket 812"

name: access
description: Temporary access, approved by your manager and taken back on time.
inputs:
  - name: system
    label: System
    type: select
    required: true
    options:
      - {value: orders-db, label: Orders database}
      - {value: billing, label: Billing console}
  - name: duration
    label: For how long
    type: select
    required: true
    default: 1h
    options:
      - {value: 15m, label: 15 minutes}
      - {value: 1h, label: 1 hour}
      - {value: 8h, label: 8 hours}
  - {name: reason, label: Why you need it, type: textarea, required: true}

start: manager
nodes:
  manager:
    type: human
    title: "Give {{ run.requester }} access to {{ input.system }} for {{ input.duration }}?"
    body: "{{ input.reason }}"
    channels: [security, ops, dm]
    approvers: ["{{ run.manager }}"]
    require_reason: true
    remind_every: 1h
    escalate:
      - {after: 4h, approvers: [release-managers]}
    timeout: 1d
    next: grant

  grant:
    type: webhook
    connection: access
    path: grants
    json:
      id: "{{ run.id }}"
      person: "{{ run.requester }}"
      system: "{{ input.system }}"
      approved_by: "{{ nodes.manager.by }}"
    # A grant whose reply was lost may still have been made.
    next: {ok: in_use, error: revoke}

  # Cancelling the run gives the access back early.
  in_use:
    type: wait
    for: "{{ input.duration }}"
    next: {ok: revoke, cancelled: revoke}

  revoke:
    type: webhook
    connection: access
    method: DELETE
    path: "grants/{{ run.id }}"
    next: was_granted

  was_granted:
    type: condition
    if: nodes.in_use is defined
    next: {then: ran_its_time, else: not_granted}
  ran_its_time:
    type: condition
    if: nodes.in_use.outcome == "ok"
    next: {then: done, else: given_back}

  done: {type: end, status: succeeded, output: granted and revoked}
  given_back: {type: end, status: cancelled, output: revoked early}
  not_granted: {type: end, status: failed, output: the grant failed}
