# sayso run deploy --input service=api --input version=1.4.2 --wait

name: deploy
description: A release manager approves, and then the deployer is called.
inputs:
  - {name: service, label: Service, required: true}
  - {name: version, label: Version, required: true}
  - {name: notes, label: Release notes, type: textarea}

start: review
nodes:
  review:
    type: human
    title: "Deploy {{ input.service }} {{ input.version }}?"
    body: "{{ input.notes }}"
    facts:
      Service: "{{ input.service }}"
      Version: "{{ input.version }}"
      Environment: production
    channels: [releases, security, ops]
    approvers: [release-managers]
    timeout: 4h
    next: {approved: ship, expired: too_late}

  ship:
    type: webhook
    connection: deployer
    json:
      service: "{{ input.service }}"
      version: "{{ input.version }}"
      approved_by: "{{ nodes.review.by }}"
    next: done

  too_late: {type: end, status: failed, output: nobody answered}
  done: {type: end, output: shipped}
