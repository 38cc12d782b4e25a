name: support
module: ./tools.ts

allowlist: [get_order, refund]

rules:
  - { name: small-refund, tool: refund, when: args.amount <= 25, then: allow }

limits:
  - { name: daily-refunds, tool: refund, sum: args.amount, max: 5000, per: tenant, window: 24h }
