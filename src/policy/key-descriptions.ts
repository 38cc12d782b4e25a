// biome-ignore-all lint/suspicious/noTemplateCurlyInString: it is the policy's own syntax

/** What an editor and the reference show for each key: its description, with those of its own keys if it has any. */
interface Descriptions {
  [key: string]: string | [string, Descriptions];
}

const TOOLS = "A tool's name, a glob, or a list of them.";

const SHARED_BY_RULES_AND_LIMITS: Descriptions = {
  name: "Shown in outcomes and the log. Unique among rules and limits. Default: its place, such as `rules[0]`.",
  tool: `${TOOLS} Default: every tool.`,
  reason:
    "What the model is told. `${args.amount}` quotes the value of an expression, or `?` if it has none, " +
    "and `$${` is those characters themselves. Only people see a value from `context`. Default: its name.",
  enforce: "With `false`, it changes no verdict, and only records the action's `wouldHave`. Default: true.",
  approvers: [
    "With `then: ask`: who must approve, or a list of stages in order. A call needs those of every `ask` that " +
      "matched, merged by position. Nobody counts in two stages. Default: any one person.",
    {
      role: "A role that each approver must hold.",
      quorum: "How many different people. Default: 1.",
      requester: "The proposal's `onBehalfOf`, or else its principal, must confirm. It goes with no other key.",
    },
  ],
};

const CALL: Descriptions = {
  tool: "The name of the tool that is called.",
  args: "Its arguments: a map, or the model's raw JSON text. Default: `{}`.",
  principal: [
    "Who proposes it.",
    { id: "Default: agent.", tenant: "Default: default.", roles: "The roles that they hold." },
  ],
  confidence: "The proposal's confidence.",
  context: "The call's whole context. A tool's own `context` is not called.",
};

const SETTINGS: Descriptions = {
  tier:
    "1 reads, and 2 makes a local, reversible write: both run. 3 reaches the outside world, and is held " +
    "unless a rule allows it. 4 is irreversible, and is always held. Default: 4.",
  repeat:
    "What an identical call gets once the first has executed. `allow`: it is a new action. " +
    "`after_change`: `duplicate` until another write has executed in the session, or for 10 minutes, and " +
    "then a new action. `ask_after_change`: `duplicate` until another write, or for a day, and then held. " +
    "`ask`: held. `block`: `duplicate`. Default: `allow` at tier 1, `after_change` at 2, else " +
    "`ask_after_change`. For MCP tools: `allow`, or `ask` from tier 3.",
  retrySafe: "Running it again with the same idempotency key is harmless. Default: true for tier 1 alone.",
  harmless:
    "Requests that do not put a failed call in doubt, as globs on host and path, such as " +
    "`auth.example.com/oauth/token` or `*.example.com/logs/**`. With no path, the whole host; with no " +
    "port, any.",
  timeout: "How long a call may take before its `signal` aborts. Default: 60s.",
  paths:
    "Arguments that hold file paths or lists of them, which must lie in the workspace. For a local MCP " +
    "server they are guessed: a tool's own list replaces the guess, and `[]` says that there are none.",
  minConfidence: "A call is held if the proposal's confidence, else its `args.confidence`, is lower or is missing.",
  spotCheck: "The share of allowed calls that is held anyway, at random.",
  untrusted: "Its results make `session.tainted` true. Default: false.",
  sensitive:
    "Arguments to mask, as dotted paths, which pass through lists: `cards.number`. Fields that the schema " +
    "marks `writeOnly` or `format: password` are masked anyway.",
  extraArgs:
    "`reject` refuses undeclared keys in any object that declares `properties` and is silent on " +
    "`additionalProperties`. In JSON Schema, a nested object with empty `properties` takes any key. `allow` follows " +
    "the schema alone. Default: reject.",
  coerce:
    "Tries lossless repairs on arguments that fail as given: it unwraps a Markdown fence, reads a number, " +
    "boolean, object or list that was sent as text, and drops a null for an optional field. Default: " +
    "true.",
};

export const KEY_DESCRIPTIONS: Descriptions = {
  $schema: "Where an editor finds this schema.",
  name: "Gates that share a ledger run only their own name's actions. Default: default.",
  version: "Your own label for this policy, kept on each action. Give each change a new one.",
  enforce:
    "`false` is observe mode. Tiers, rules, limits, `minConfidence`, `spotCheck` and `repeat` then stop nothing, " +
    "and each action's `wouldHave` says what they would have done. Tests and replay always enforce. Default: true.",
  store:
    "The ledger: a SQLite file or a `postgres://` URL. `${NAME}` is an environment variable, which must " +
    "be set. A `store` given to `createGate`, or `--store`, wins. Default: `.countersign/ledger.db`.",
  module:
    "A TypeScript or JavaScript file whose default export is a list of tools, for the commands that need " +
    "them. Loading it runs its code.",
  mcpServers: "An MCP client's own file of servers, or the same map inline, with an entry for each server's name.",
  mcp: [
    "The MCP gateway. `ask`, `hold`, `hints` and `pins` follow a reload, and the rest is read at the start.",
    {
      ask:
        "Where a held call is decided. With `client`, a client on stdio that can ask its user is asked too, if any " +
        "one person may approve and the question fits in 20,000 characters. Its vote is recorded as `mcp-client:NAME`. " +
        "Default: ledger.",
      hold:
        "How long a held call waits for a decision before the client is answered. Keep it under the client's " +
        "timeout, which is often 60s. Default: 45s.",
      prefix: "Names tools and prompts `server__tool`, in the policy too. Default: false.",
      hints:
        "Takes tiers from the servers' annotations: 1 for `readOnlyHint`, 2 if `destructiveHint` and " +
        "`openWorldHint` are both false, else 3. An entry under `tools` wins. Without hints, a tool is tier " +
        "4. Default: true.",
      input: "Lets servers ask the client for elicitation and sampling. Default: true.",
      roots: "Lets servers ask for the client's roots. Some replace their own allowed folders by them. Default: false.",
      prompts: "Passes on servers' prompts, which are not gated or recorded. Default: false.",
      resources:
        "Passes on servers' resources, which are not gated or recorded, and may expose what `paths` protects. " +
        "Default: false.",
      skip: "Servers that are not started.",
      pins:
        "The digest of each accepted definition, by server and tool, as `countersign pin` writes it. Once " +
        "there are pins, a new or changed tool is held, and its hints are not believed.",
    },
  ],
  server: [
    "The HTTP server.",
    {
      url: "The address at which people reach it. Behind a proxy it must be set.",
      hosts: "Host names that it answers to, beside that of `url`, `localhost` and IP addresses.",
      requestsPerMinute: "The most requests that one token may make in a minute, on each node. Default: 60,000.",
      waitsPerToken: "The most long polls that one token may have open. Default: 256.",
      streamsPerToken: "The most event streams that one token may have open. Default: 16.",
    },
  ],
  webhooks: [
    "Where the server sends signed notices.",
    {
      name: "Its queue is kept under this name. A new name starts from now, and an old one goes on where it was.",
      url: "Where to POST. Give this or `urlEnv`.",
      urlEnv: "An environment variable that holds the URL, for one that is a secret.",
      secretEnv:
        "An environment variable that holds the signing secret. To rotate it, give the old and the new, with " +
        "a space between.",
      events: "The kinds of notice to send. Default: all.",
      tenant: "Sends only this tenant's notices. Default: every tenant's.",
    },
  ],
  mode:
    "The permission mode. `read_only` allows tier 1 alone. It and `workspace` confine path arguments to " +
    "the workspace. `full` lets them reach anything but the gate's own files. Default: workspace.",
  workspace:
    "The folders that path arguments may reach. A relative argument starts at the first. A folder may " +
    "contain `{tenant}`. Default: `./workspace`.",
  dryRun: "Only previews writes, unless library code proposes with `dryRun: false`. Default: false.",
  repeatWindow: "How long an executed action is matched by its arguments. Default: for ever.",
  approval: [
    "Held actions.",
    {
      expires: "How long one waits. Default: 24h.",
      self: "Whether the proposer or the requester may approve. Default: false.",
      plans: "Whether the model is offered the `propose_plan` tool. Default: false.",
      grants: "The longest that a grant may last. Default: nobody can make one.",
    },
  ],
  recovery: [
    "Running a write again after its answer was lost.",
    {
      attempts: "The most attempts at one action. Default: 3.",
      backoff: "The first wait between attempts. Each is four times the last, up to a minute. Default: 200ms.",
      within:
        "How long after the first attempt a `retrySafe` write may run again. Keep it under the time for which " +
        "the outside system remembers an idempotency key. Default: 23h.",
    },
  ],
  allowlist: "Other tools are denied, and are not declared to the model. `[]` allows nothing. Default: every tool.",
  tools: [
    "Settings by a tool's name or a glob. They merge field by field: the tool's code, then globs in the " +
      "order written, then the exact name. But only the exact name can lower a tier that the code declares, " +
      "and `sensitive` and `paths` lists add up.",
    {
      ...SETTINGS,
      guessed:
        "With an exact name: its `tier` is a guess, as `countersign learn` writes it. It yields to a tier that the " +
        "code or a glob declares. Default: false.",
      key:
        "An expression on `args` that gives the business key: one action for each key, tool and tenant. `null` means " +
        "that a call has none, and a failure denies it. It replaces the tool's own `key`.",
      external:
        "Declares a tool that its caller runs, with `claim` and `settle`. It needs an exact name and `input`, and no " +
        "code. Default: false.",
      description: "With `external`: what the model is told of the tool.",
      input: "With `external`: the JSON Schema of its arguments.",
      output: "With `external`: the JSON Schema of its result. A result that breaks it is withheld.",
    },
  ],
  facts: [
    "What a session has seen: executed results, filed by key. Each name has one source or a list of them, " +
      "and rules read it as `facts.NAME[key]`.",
    {
      from: TOOLS,
      each: "Gives a list. Each `item` of it becomes a fact. Default: `[result]`.",
      when: "A condition that an item must meet. Default: always.",
      key: "Gives text or a number. The latest result for a key wins.",
      value: "Gives what is kept. Default: `item`.",
      forget: "Removes the fact with that key. Default: false.",
    },
  ],
  define:
    "Named expressions for rules and reasons. Each may use those above it, and is worked out only if it " +
    "is reached. None may take a built-in name.",
  rules: [
    "Order is irrelevant: `deny` beats `ask` beats `allow`. With no match, the tier decides, and tier 4 " +
      "is held even when a rule allows it. A rule that errors denies.",
    {
      ...SHARED_BY_RULES_AND_LIMITS,
      when: "A condition over `args`, `tool`, `principal`, `confidence`, `context`, `now`, `facts` and `session`. Default: always.",
      then: "What happens to a call that matches.",
      expires:
        "With `then: ask`: how long the call waits. Of several rules, the shortest wins. Default: `approval.expires`.",
    },
  ],
  limits: [
    "Bounds on the number of calls, or on a total. The tools of one limit share its count. A held call " +
      "counts too, and a new or changed limit starts from the ledger's history.",
    {
      ...SHARED_BY_RULES_AND_LIMITS,
      when: "A condition over the call and its `context`. Other calls are neither counted nor stopped. Default: always.",
      by:
        "Gives text or a number. Each value has its own count, within `per`, whatever its case, width or spaces. " +
        "A call with no value, or one of over 1,000 characters, is denied.",
      sum:
        "Gives a call's amount, as a number or decimal text. Sums are exact, and a negative or absent amount " +
        "is denied. Default: each call counts as 1.",
      max:
        "The most calls, or the greatest total: a number, or an expression over what a rule sees. Quote a number " +
        "of more than 15 digits.",
      per: "Who shares one count. Default: global.",
      window: "A rolling period: `24h` is any 24 hours, and does not reset at midnight. Default: for ever.",
      period:
        "A calendar period, in place of `window`. A week starts on Monday. A call counts in the one that it starts in.",
      timeZone: "The zone of `period`, such as Europe/Berlin. Default: UTC.",
      then: "What happens to a call that would pass `max`. Default: deny.",
    },
  ],
  tracing: ["OpenTelemetry spans.", { arguments: "Puts masked arguments on spans. Default: false." }],
  tests: [
    "Calls and their expected verdicts, which `countersign check` runs on an empty scratch ledger. No " +
      "tool is called, `spotCheck` is off, and `dryRun` is lifted unless the test expects `previewed`.",
    {
      ...CALL,
      name: "Shown if it fails.",
      given: [
        "Earlier calls, oldest first, by the test's principal unless they name one. Each becomes history even " +
          "if it is held or is a repeat. If the policy refuses one, the test fails.",
        {
          ...CALL,
          result: "What the tool answered.",
          error: "The tool failed, with this text.",
          held: "It is held, and still waits.",
          session: "Another session than the test's own.",
          ago: "How long before the tested call. Default: no time.",
          times: "How often it was made. Default: 1.",
        },
      ],
      now: "The time of the tested call. Default: 2030-01-01T12:00:00Z.",
      expect:
        "The verdict that the call must get. `executed` and `allow` mean `allowed`, `pending` and `ask` mean " +
        "`asked`, and `deny` means `denied`.",
      rule: "The name of a rule or limit that must have given that verdict.",
      approvers: [
        "Exactly who must approve it: one demand, or a list of them.",
        {
          role: "The role that is needed. Default: none.",
          quorum: "How many people. Default: 1.",
          requester: "The requester must confirm.",
          stage: "The position of its stage, from 0. Default: its place in the list.",
        },
      ],
      expires: "Exactly how long it may wait.",
      message: "Text that the model must be told.",
    },
  ],
  bounds: [
    "The most that one call may cost.",
    {
      argsBytes: "Larger arguments are `invalid`. Default: 4,194,304 (4 MiB).",
      argsDepth: "Arguments that are nested more deeply are `invalid`. Default: 64.",
      argsValues:
        "Arguments with more values are `invalid`. Each object, list, text, number, boolean and null is one, " +
        "and defaults and transforms may bring the count to twice this. Default: 100,000.",
      previewBytes:
        "A larger preview, as JSON, denies its call. It may hold one value for each 8 bytes of this. Default: " +
        "2,097,152 (2 MiB).",
      expressionSteps:
        "The most work that one expression may do. A call's rules and sums may together take three times " +
        "this. Past it, a rule or sum denies, a reason shows `?`, and a fact is in doubt. Default: 1,000,000.",
      resultBytes:
        "Of a read's larger result, the ledger keeps only the start and a digest. Default: 1,048,576 (1 MiB).",
      keptResultBytes: "The same for a write, and for a read that facts come from. Default: 33,554,432 (32 MiB).",
    },
  ],
};
