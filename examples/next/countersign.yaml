name: support

allowlist: [refund]

rules:
  - name: confirm-then-approve
    tool: refund
    then: ask
    approvers: [{ requester: true }, { role: finance }] # Stages, in order.

limits:
  - { name: daily-refunds, tool: refund, max: 3, per: principal, window: 24h }
