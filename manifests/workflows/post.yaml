# sayso run post --requester cy@example.com --input topic="dark mode"

name: post
description: An agent writes a blog post, an editor reviews it, and legal and brand sign it off.
inputs:
  - {name: topic, label: What it is about, required: true}
budget: {steps: 100, time: 15m}

start: draft
nodes:
  draft:
    type: agent
    agent: writer
    prompt: "Write a short blog post about {{ input.topic }}. First ask which of two headlines to use."
    memory: "{{ run.id }}" # so that a revision recalls the draft
    human_in_the_loop:
      channels: [releases, ops]
      approvers: [editors]
      timeout: 1d
    next: review

  review:
    type: human
    title: "Is the post about {{ input.topic }} ready?"
    body: &post "{{ (nodes.revise | default(nodes.draft)).output }}"
    channels: [releases, ops]
    approvers: [editors]
    require_reason: true
    next: {approved: sign_off, rejected: revise}

  revise:
    type: agent
    agent: writer
    prompt: "Revise the post. {{ nodes.review.by }} said: {{ nodes.review.comment }}"
    memory: "{{ run.id }}"
    next: review

  sign_off: {type: parallel, branches: [legal, brand], join: signed}
  legal:
    type: human
    title: "Legal: may we publish the post about {{ input.topic }}?"
    body: *post
    channels: [releases]
    approvers: [legal]
    next: signed
  brand:
    type: human
    title: "Brand: may we publish the post about {{ input.topic }}?"
    body: *post
    channels: [ops]
    approvers: [brand]
    next: signed
  signed: {type: join, next: publish}

  publish:
    type: webhook
    connection: blog
    json:
      text: *post
      approved_by: ["{{ nodes.review.by }}", "{{ nodes.legal.by }}", "{{ nodes.brand.by }}"]
    next: done

  done: {type: end, status: succeeded, output: published}
