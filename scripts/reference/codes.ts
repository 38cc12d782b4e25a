import * as tables from "./code-tables.js";
import { type Block, code, entry, linkTo, page, paragraph, series } from "./markdown.js";

type Section = [heading: string, introduction: string, ...tables: Record<string, tables.Explained | string>[]];

const SECTIONS: Section[] = [
  ["Statuses", "The `status` of an outcome or an action.", tables.STATUSES],
  [
    "Outcome codes",
    "The `code` of an outcome or an action, with the statuses that it comes with. What a model got wrong is an outcome, and never throws.",
    tables.OUTCOME_CODES,
  ],
  [
    "Error codes",
    `The \`code\` of a \`CountersignError\`, of a command's error under \`--json\`, and of an HTTP
    [problem](routes.md#problem), with its HTTP status. A refused decision leaves the action unchanged.`,
    tables.ERROR_CODES,
  ],
  ["Agent runs", "The `status` of a run, and then its `code`.", tables.RUN_STATUSES, tables.RUN_CODES],
  ["Notices", "What webhooks and `gate.on` announce.", tables.NOTICES],
  ["Events", "The `type` of an event in the log.", tables.EVENTS],
  ["Rollback steps", "The `status` of each write in a rollback.", tables.ROLLBACK_STEPS],
  [
    "Verify problems",
    `What \`countersign verify\` finds. The ledger was damaged or changed from outside: pause it, keep a copy, and compare
    it with a backup that verifies.`,
    tables.VERIFY_PROBLEMS,
  ],
  ["Replay verdicts", "What `countersign replay` and a policy's tests make of a call.", tables.REPLAY_VERDICTS],
  ["Lint", "The advice that `countersign check` gives on tools, by its key under `--json`.", tables.LINTS],
  ["Report suggestions", "The `status` of a tool's `suggestion` in `countersign report`.", tables.SUGGESTIONS],
  ["Crash test verdicts", "What `crashTest` makes of each moment.", tables.CRASH_VERDICTS],
  ["Crash test moments", "The faults that `crashTest` causes.", tables.CRASH_MOMENTS],
];

export function codesPage(): string {
  return page("Statuses and codes", [
    paragraph(`${SECTIONS.map(([heading]) => linkTo(heading)).join(", ")}.`),
    ...SECTIONS.flatMap(([heading, introduction, ...parts]): Block[] => [
      `## ${heading}`,
      paragraph(introduction),
      parts.flatMap((table) => Object.entries(table).map(([name, row]) => describe(name, row))),
    ]),
  ]);
}

function describe(name: string, row: tables.Explained | string): string {
  if (typeof row === "string") return entry(code(name), row);
  const statuses = row.with ? ` (${series(row.with.map(String), "or")})` : "";
  return entry(code(name) + statuses, row.mend ? `${row.cause} **Mend:** ${row.mend}` : row.cause);
}
