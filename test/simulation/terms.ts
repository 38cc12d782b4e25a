// The simulated business, twice: as the policy that the gates load, and as plain functions for the model.

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const DAY = 24 * 60 * MINUTE;
export const LEASE_MS = 30 * SECOND;
export const EXPIRY_MS = 30 * MINUTE;
export const WINDOW_MS = 5 * MINUTE;

/** One that `repeats` has the default `repeat` of its tier. Every other write is blocked for good. */
export const TOOLS = {
  pay: { tier: 3, timeout: 90 * SECOND, keyed: true, previews: true, reconciles: true, undoes: true },
  book: { tier: 3, timeout: 10 * SECOND, reconciles: true, repeats: true },
  send: { tier: 3, timeout: 10 * SECOND, undoes: true, repeats: true },
  wire: { tier: 4, timeout: MINUTE, retrySafe: true, undoes: true },
  save: { tier: 2, timeout: 10 * SECOND, retrySafe: true },
  look: { tier: 1, timeout: 10 * SECOND, retrySafe: true },
  ship: { tier: 3, timeout: 10 * SECOND, keyed: true, external: true },
  print: { tier: 3, timeout: 10 * SECOND, retrySafe: true, external: true },
  refund: { tier: 3, timeout: 10 * SECOND, reconciles: true, defers: true },
  purge: { tier: 2, timeout: 10 * SECOND },
};

/** What each deploy does to the tools' schemas: it adds a default, changes it, or demands a field that no model sends. */
export const SCHEMAS = { first: {}, usd: { currency: "usd" }, eur: { currency: "eur" }, demanding: { demands: true } };

/** A seed with grants has wider limits, which would otherwise refuse most calls before a grant could approve them. */
export const roomIn = (decides) => (decides ? 4 : 1);

/** A `strict` gate has a changed policy: more rules, a higher quorum, a lower limit and a new one. */
export function policy(strict, decides) {
  const data = {
    allowlist: ["pay", "book", "send", "wire", "save", "look", "ship", "print", "refund"],
    approval: { expires: "30m", grants: decides ? "20m" : undefined },
    rules: [
      { name: "small", when: "args.amount <= 20.2", then: "allow" },
      { name: "large", when: "args.amount > 50", then: "ask", approvers: { role: "finance", quorum: 2 } },
      {
        name: "staged",
        when: "args.item == 'staged' && args.amount == 30.3",
        then: "ask",
        approvers: [{ requester: true }, { quorum: 1 }, { role: "finance" }],
      },
      {
        name: "watched",
        when: "args.item == 'watched' && args.amount == 30.3",
        then: "ask",
        approvers: { role: "finance" },
        expires: "10m",
        reason: strict ? "Watched closely" : "Watched",
      },
      { name: "banned", when: "args.item == 'banned'", then: "deny" },
      { name: "broken", when: "args.item == 'odd' && args.missing == 1", then: "deny" },
      ...(strict ? [{ name: "recalled", when: "args.item == 'c'", then: "deny" }] : []),
      ...(strict ? [{ name: "pair", when: "args.amount > 40", then: "ask", approvers: { quorum: 2 } }] : []),
    ],
    limits: [
      {
        name: "money",
        tool: ["pay", "wire", "ship", "print", "refund"],
        sum: "args.amount",
        max: strict ? 45.5 : 90.9,
        per: "tenant",
        window: "5m",
      },
      {
        name: "daily",
        tool: ["pay", "book", "send"],
        when: "args.amount != 30.3",
        by: "args.item",
        max: 2,
        period: "day",
        timeZone: "-00:02",
      },
      { name: "calls", tool: ["book", "send", "save", "look"], max: 6, per: "session" },
      ...(strict ? [{ name: "rate", tool: "pay", max: 3, per: "global", window: "5m" }] : []),
    ],
  };
  return { ...data, limits: data.limits.map((limit) => ({ ...limit, max: limit.max * roomIn(decides) })) };
}

/** Sums are in tenths, so that the model's arithmetic is exact. */
export const LIMITS = [
  {
    name: "money",
    tools: ["pay", "wire", "ship", "print", "refund"],
    max: 909,
    strictMax: 455,
    sums: true,
    scope: (call) => call.tenant,
    windowMs: WINDOW_MS,
  },
  {
    name: "daily",
    tools: ["pay", "book", "send"],
    applies: (call) => call.args.amount !== 30.3,
    max: 2,
    scope: (call) => call.args.item,
    // The zone's midnight comes two minutes into a run.
    periodOf: (time) => Math.floor((time - 2 * MINUTE) / DAY),
  },
  { name: "calls", tools: ["book", "send", "save", "look"], max: 6, scope: (call) => call.tenant + call.session },
  { name: "rate", tools: ["pay"], max: 3, scope: () => "all", windowMs: WINDOW_MS, strictOnly: true },
];

/** `broken` where the check itself fails, `refused` where it says no, and otherwise undefined. */
export function objection({ tool, args }, strict) {
  if (tool === "purge" || typeof args.amount !== "number") return "refused";
  if (args.item === "odd" || args.amount < 0) return "broken";
  return args.item === "banned" || (strict && args.item === "c") ? "refused" : undefined;
}

export const isStaged = ({ args }) => args.item === "staged" && args.amount === 30.3;
export const isWatched = ({ args }) => args.item === "watched" && args.amount === 30.3;

/** An edit never lengthens a hold, and shortens it only from then on. */
export const expiryOf = (action) => (isWatched(action) && !action.edited ? 10 * MINUTE : EXPIRY_MS);

export function needsPerson({ tool, args, hold }, strict) {
  if (isStaged({ args }) || isWatched({ args })) return true;
  const { tier } = TOOLS[tool];
  return hold === true || tier === 4 || args.amount > (tier === 3 ? 20.2 : strict ? 40 : 50);
}

/** `voters` maps each person to their roles, in the order of their votes. */
export function hasQuorum({ args, onBehalfOf }, voters, strict) {
  const staff = [...voters].filter(([by]) => by !== onBehalfOf).map(([, roles]) => roles);
  const isFinance = (roles) => roles.includes("finance");
  if (isStaged({ args }))
    return (
      voters.has(onBehalfOf) && [...voters.values()].slice([...voters.keys()].indexOf(onBehalfOf) + 2).some(isFinance)
    );
  if (isWatched({ args })) return staff.some(isFinance);
  return args.amount > 50 ? staff.filter(isFinance).length >= 2 : staff.length >= (strict && args.amount > 40 ? 2 : 1);
}

/** Two writes that share one of these are the same action. */
export function identities({ tenant, session, tool, args, requestKey }) {
  const found = [];
  if (TOOLS[tool].keyed) found.push(`${tenant} key ${tool} ${args.item}`);
  if (requestKey) found.push(`${tenant} request ${requestKey}`);
  return found.length > 0 ? found : [`${tenant} ${session} ${tool} ${args.item} ${args.amount}`];
}
