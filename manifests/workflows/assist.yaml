# Bind it to agent:writer in a project, and assign that agent a ticket. Each turn is one run of it.

name: assist
description: One turn of an agent on a ticket. It runs only through a project's binding.
starters: [editors, "agent:writer"]
budget: {steps: 50, time: 15m}

start: work
nodes:
  work:
    type: agent
    agent: writer
    prompt: |
      You have the ticket {{ ticket.key }}: {{ ticket.title }}
      {{ ticket.description }}
      Your notes from the last turn: {{ checkpoint }}
      {% for child in ticket.children -%}
      Its child {{ child.key }} is {{ child.status }}.
      {% endfor -%}
      {% for comment in comments -%}
      {{ comment.author }} wrote: {{ comment.text }}
      {% endfor -%}
      Do what you can now, call end_turn, and answer with a short note for the ticket's thread.
    human_in_the_loop:
      channels: [releases, ops]
      approvers: [editors]
      timeout: 7d
      only_questions: true
    ticket_tools: [attach, create_ticket, end_turn]
    children: {assignee: bo@example.com}
    next: report

  report: {type: reply, text: "{{ nodes.work.output }}"}
