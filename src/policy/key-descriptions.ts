/** What an editor shows for each key: its description, with those of its own keys if it has any. */
interface Descriptions {
  [key: string]: string | [string, Descriptions];
}

const TOOLS = "A tool's name, a glob, or a list of them.";

const SHARED_BY_RULES_AND_LIMITS: Descriptions = {
  name: "Shown in outcomes and the log. Unique among rules and limits.",
  tool: `${TOOLS} Default: every tool.`,
  // biome-ignore lint/suspicious/noTemplateCurlyInString: it is the policy's own syntax
  reason: "What the model is told. ${args.amount} quotes the value of an expression.",
  approvers: [
    'Who must approve, with "then: ask". Default: any one person.',
    { role: "A role that each approver must hold.", quorum: "How many different people. Default: 1." },
  ],
};

const CALL: Descriptions = {
  tool: "The name of the tool that is called.",
  args: "Its arguments: a map, or the model's raw JSON text.",
  principal: [
    "Who proposes it.",
    { id: "Default: agent.", tenant: "Default: default.", roles: "The roles that they hold." },
  ],
  confidence: "The proposal's confidence, from 0 to 1.",
};

const SETTINGS: Descriptions = {
  tier: "1 reads. 2 writes locally and reversibly. 3 is held unless a rule allows it. 4, the default, is always held.",
  repeat: "What an identical proposal gets once the first has executed.",
  retrySafe: "Running it again with the same idempotency key is harmless. Default: true for tier 1 alone.",
  harmless: "Hosts and paths, such as a token endpoint, whose requests do not put a failed call in doubt.",
  timeout: "How long a call may take. Default: 60s.",
  paths: "Arguments that hold file paths, which must lie in the workspace.",
  minConfidence: "A proposal whose confidence is lower or missing is held.",
  spotCheck: "The share of allowed calls that is held anyway, from 0 to 1.",
  untrusted: "Its results taint the session.",
  sensitive: "Arguments to mask, as dotted paths.",
  extraArgs: "Whether keys that the schema does not declare are refused. Default: reject.",
  coerce: "Whether lossless repairs are tried on arguments. Default: true.",
};

export const KEY_DESCRIPTIONS: Descriptions = {
  $schema: "Where an editor finds this schema.",
  name: "Gates that share a ledger run only their own name's actions.",
  store: "The ledger: a SQLite file or a postgres:// URL. Default: .countersign/ledger.db.",
  module: "A TypeScript or JavaScript file whose default export is a list of tools.",
  mcpServers: "An MCP client's own file of servers, or the same map inline.",
  mcp: [
    "The MCP gateway.",
    {
      hold: "How long a held call waits for a decision before the client is answered. Default: 45s.",
      prefix: "Puts each server's name before those of its tools. Default: false.",
      hints: "Takes tiers from the servers' annotations. Default: true.",
      input: "Passes on servers' requests for input. Default: true.",
      roots: "Passes on the client's roots. Default: false.",
      prompts: "Passes on servers' prompts. Default: false.",
      resources: "Passes on servers' resources. Default: false.",
      skip: "Servers that are not started.",
      pins: "The accepted definition of each tool, by server. Written by countersign pin.",
    },
  ],
  server: [
    "The HTTP server.",
    {
      url: "The address at which people reach it.",
      hosts: "Further host names that it answers to.",
      requestsPerMinute: "The most requests that one token may make in a minute.",
      waitsPerToken: "The most requests that one token may have waiting.",
      streamsPerToken: "The most event streams that one token may have open.",
    },
  ],
  webhooks: [
    "Where the server sends signed notices.",
    {
      name: "A name of its own.",
      url: "Where to send.",
      urlEnv: "An environment variable that holds the URL, in place of url.",
      secretEnv: "An environment variable that holds the signing secret.",
      events: "The kinds of notice to send.",
      tenant: "Sends only this tenant's notices.",
    },
  ],
  mode: "read_only allows tier 1 alone. workspace, the default, confines path arguments. full does not.",
  workspace: "The folders that path arguments may reach. One may contain {tenant}. Default: ./workspace.",
  dryRun: "Only previews writes. Default: false.",
  repeatWindow: "How long an executed action is matched by its arguments, such as 24h.",
  approval: [
    "Held actions.",
    { expires: "How long one waits. Default: 24h.", self: "Whether the proposer may approve. Default: false." },
  ],
  recovery: [
    "Running a write again after its answer was lost.",
    {
      attempts: "The most attempts at one action. Default: 3.",
      backoff: "The first wait between attempts. Default: 200ms.",
      within: "How long after the first attempt another may start blindly. Default: 23h.",
    },
  ],
  allowlist: "Names and globs. Other tools are denied. Default: every tool.",
  tools: ["Settings by a tool's name or a glob. Later globs win, and exact names last.", SETTINGS],
  facts: [
    "What a session has seen: executed results, filed by key.",
    {
      from: TOOLS,
      each: "A CEL list. Each item of it becomes a fact. Default: the whole result.",
      when: "A CEL condition that an item must meet.",
      key: "CEL that gives text or a number. The latest result for a key wins.",
      value: "CEL that gives what is kept. Default: item.",
      forget: "Removes the fact with that key.",
    },
  ],
  define: "Named CEL expressions for rules and reasons. Each may use those above it.",
  rules: [
    "Order is irrelevant: deny beats ask beats allow. A rule that errors denies.",
    {
      ...SHARED_BY_RULES_AND_LIMITS,
      when: "A CEL condition over args, tool, principal, confidence, now, facts and session. Default: always.",
      then: "What happens to a call that matches.",
    },
  ],
  limits: [
    "Bounds on the number of calls, or on a total.",
    {
      ...SHARED_BY_RULES_AND_LIMITS,
      sum: "CEL that gives a call's amount. Default: each call counts as 1.",
      max: "The most calls, or the greatest total.",
      per: "Who shares one count. Default: global.",
      window: "A rolling period, such as 24h. Default: for ever.",
      then: "What happens to a call that would pass max. Default: deny.",
    },
  ],
  tracing: ["OpenTelemetry spans.", { arguments: "Puts masked arguments on spans. Default: false." }],
  tests: [
    "Calls and their expected verdicts, which countersign check runs.",
    {
      ...CALL,
      name: "Shown if it fails.",
      given: [
        "Earlier calls, oldest first.",
        {
          ...CALL,
          result: "What the tool answered.",
          error: "The tool failed, with this text.",
          session: "Another session than the test's own.",
          ago: "How long before the tested call, such as 25h.",
          times: "How often it was made. Default: 1.",
        },
      ],
      now: "The time of the tested call. Default: 2030-01-01T12:00:00Z.",
      expect: "The verdict that the call must get.",
      rule: "The name of a rule or limit that must have given that verdict.",
      message: "Text that the model must be told.",
    },
  ],
  bounds: [
    "The sizes that are accepted.",
    {
      argsBytes: "The largest arguments. Default: 4 MiB.",
      argsDepth: "The deepest nesting of arguments. Default: 64.",
      argsValues: "The most values in the arguments of one call. Default: 100,000.",
      previewBytes: "The largest preview. Default: 2 MiB.",
      expressionSteps: "The most work that one expression may do. Default: 1,000,000.",
      resultBytes: "The largest result of a read that is stored whole. Default: 1 MiB.",
      keptResultBytes: "The same for a write, and for a read that facts come from. Default: 32 MiB.",
    },
  ],
};
