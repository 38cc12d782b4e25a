name: shop

approval:
  expires: 24h

tools:
  read_page: { untrusted: true }
  refund: { sensitive: [card] }

facts:
  orders: { from: get_order, key: result.id }

define:
  total: facts.orders[args.order].total

rules:
  - {
      name: look-first,
      tool: refund,
      when: "!(args.order in facts.orders)",
      then: deny,
      reason: Look the order up first.,
    }
  - name: within-total
    tool: refund
    when: args.order in facts.orders && args.amount > total
    then: deny
    reason: Order ${args.order} cost only ${total}.
  - { name: routine, tool: [refund, wire, charge, sync_stock], then: allow }
  - name: large
    tool: [refund, wire]
    when: args.amount > 1000
    then: ask
    approvers: { role: finance, quorum: 2 }
  - { name: tainted, tool: reserve, when: session.tainted, then: deny, reason: This session has read a web page. }

limits:
  - { name: daily-credit, tool: credit, sum: args.amount, max: 100, per: tenant, window: 24h }
  - { name: coupons, tool: coupon, max: 3 }

mcp:
  hold: 100ms

webhooks:
  - { name: on-call, urlEnv: ON_CALL_URL, secretEnv: ON_CALL_SECRET }
