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
    next: in_use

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
    next: done

  done: {type: end, output: granted and revoked}
