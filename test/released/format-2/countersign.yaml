name: shop

approval:
  expires: 24h
  grants: 24h

tools:
  refund: { sensitive: [card] }

facts:
  orders: { from: get_order, key: result.id }

rules:
  - { name: look-first, tool: refund, when: "!(args.order in facts.orders)", then: deny, reason: Look it up first. }
  - { name: routine, tool: [refund, charge], then: allow }

limits:
  - { name: daily-credit, tool: credit, sum: args.amount, max: 100, per: tenant, window: 24h }
  - { name: coupons, tool: coupon, max: 2 }
