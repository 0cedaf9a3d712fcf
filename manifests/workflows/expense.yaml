# sayso run expense --requester cy@example.com --input what="A laptop" --input amount=1800

name: expense
description: Your manager approves, and above 1,000 so does someone else in finance.
inputs:
  - {name: what, label: What it was for, required: true}
  - {name: amount, label: Amount in USD, type: number, required: true}
  - {name: date, label: Date of purchase, type: date}

start: positive
nodes:
  positive:
    type: condition
    if: input.amount > 0
    next: {then: manager, else: nothing_owed}
  nothing_owed: {type: end, status: failed, output: the amount must be above zero}

  manager:
    type: human
    title: "Repay {{ input.amount }} USD to {{ run.requester }}?"
    facts: &claim
      For: "{{ input.what }}"
      Bought: "{{ input.date | default('not given', true) }}"
    channels: [releases, ops]
    approvers: ["{{ run.manager }}"]
    require_reason: true
    remind_every: 1d
    timeout: 14d
    next: large

  large:
    type: condition
    if: input.amount > 1000
    next: {then: finance, else: pay}

  finance:
    type: human
    title: "Finance: release {{ input.amount }} USD to {{ run.requester }}?"
    body: "{{ nodes.manager.by }} has approved this."
    facts: *claim
    channels: [releases, ops]
    approvers: [finance]
    exclude: "{{ nodes.manager.people }}"
    require_reason: true
    remind_every: 1d
    timeout: 14d
    next: pay

  pay:
    type: webhook
    connection: payments
    json:
      person: "{{ run.requester }}"
      amount: "{{ input.amount }}"
      for: "{{ input.what }}"
    next: done

  done: {type: end, output: paid}
