# There is no `module`: the gate decides, and main.py does the work.
tools:
  refund:
    external: true
    tier: 3
    key: args.order
    input:
      type: object
      properties: { order: { type: string }, amount: { type: number, exclusiveMinimum: 0 } }
      required: [order, amount]

rules:
  - { name: small-refunds, tool: refund, when: args.amount <= 50, then: allow }
