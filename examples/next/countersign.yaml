name: support

allowlist: [refund]

rules:
  - { name: finance-approves, tool: refund, then: ask, approvers: { role: finance } }

limits:
  - { name: daily-refunds, tool: refund, max: 3, per: principal, window: 24h }
