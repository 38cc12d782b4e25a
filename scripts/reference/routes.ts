import { QUOTAS } from "../../src/server/auth/quotas.js";
import { describeHolders, type Route } from "../../src/server/route.js";
import { ROUTES } from "../../src/server/routes/index.js";
import { answers } from "../../src/server/schemas.js";
import { jsonSchemaOf } from "../../src/server/validate.js";
import { fieldsOf, listFields, number, type Schema, typeOf } from "./fields.js";
import { type Block, code, entry, item, linkTo, page, paragraph } from "./markdown.js";

const QUOTA_TEXTS: Record<keyof typeof QUOTAS, (most: number) => string> = {
  requestsPerMinute: (most) => `${number(most)} requests a minute by one token, or \`server.requestsPerMinute\`.`,
  waitsPerToken: (most) => `${most} long polls open for one token, or \`server.waitsPerToken\`.`,
  waitSeconds: (most) => `${most} seconds for one long poll.`,
  streamsPerToken: (most) => `${most} event streams open for one token, or \`server.streamsPerToken\`.`,
  signedInStreamSeconds: (most) => `${most} seconds for an event stream under \`authenticate\`. Then connect again.`,
  authenticateSeconds: (most) => `${most} seconds for \`authenticate\` to answer.`,
  reportsPerToken: (most) => `${most} reports under way for one token.`,
  largeRepliesPerToken: (most) => `${most} unread answers of over 256 KiB for one token.`,
  failuresPerMinute: (most) =>
    `${most} bad tokens or cookies a minute from one address, and then 429 in place of 401. A good token still works.`,
  smallBodyBytes: (most) =>
    `${most / 1024} KiB for a body. A large one may have twice \`bounds.argsBytes\` more. Any body may hold about twice
    \`bounds.argsValues\` values.`,
  largeBodiesBytes: (most) =>
    `${most / 2 ** 20} MiB of larger bodies in hand at once, and half of that for one token. Further ones wait their turn.`,
  headerSeconds: (most) => `${most} seconds to send a request's headers.`,
  requestSeconds: (most) => `${most} seconds to send all of it.`,
};

/** These answers are the library's own types, whose fields are explained there. */
const LIBRARY_TYPES: Partial<Record<keyof typeof answers, string>> = {
  Outcome: "Outcome",
  Action: "Action",
  ActionPage: "ActionPage",
  Contradictions: "Action",
  EventPage: "LedgerEvent",
  Declarations: "Declarations",
  Limits: "LimitView",
  Report: "Report",
  Pauses: "PauseView",
  Me: "TokenInfo",
};

export function routesPage(): string {
  return page("Routes", [
    paragraph(`What \`countersign serve\` answers. Send a token as \`Authorization: Bearer TOKEN\`, and a body as JSON. In
      a query, a list is repeated or has commas: \`status=pending,unknown\`. An agent's token sees the actions of its own
      name, and a person's those of its tenant. Any other action is a 404, and naming another tenant is a 403. An error is
      a ${linkTo("Problem")} with one of the ${linkTo("Error codes", "codes.md")}. ${linkTo("Quotas")} apply.`),
    ROUTES.map((route) => item(linkTo(headingOf(route)))),
    ...ROUTES.flatMap(describeRoute),
    "## Problem",
    "An error's body, as in RFC 9457.",
    listFields(jsonSchemaOf(answers.Problem)),
    "## Quotas",
    "Each node counts for itself. Requests that carry no token are not counted, so limit those at the proxy.",
    Object.entries(QUOTA_TEXTS).map(([name, text]) => item(text(QUOTAS[name as keyof typeof QUOTAS]))),
  ]);
}

function headingOf({ method, path }: Route): string {
  return `${method} ${path}`;
}

function describeRoute(route: Route): Block[] {
  const { summary, query, body, large, headers = {} } = route;
  const group = (title: string, items: string[]): string[] => (items.length > 0 ? [item(title), ...items] : []);
  return [
    `## ${headingOf(route)}`,
    paragraph(summary),
    [
      entry("Takes", describeHolders(route)),
      ...group(
        "Headers",
        Object.entries(headers).map(([name, meaning]) => entry(code(name), meaning, 1)),
      ),
      ...group("Query", query ? listFields(jsonSchemaOf(query), 1) : []),
      ...group(large ? "Body, which may be large" : "Body", body ? listFields(jsonSchemaOf(body), 1) : []),
      entry("Answer", describeAnswer(route)),
    ],
  ];
}

function describeAnswer({ answer }: Route): string {
  if (typeof answer === "string") return code(answer);
  const name = Object.entries(answers).find(([, schema]) => schema === answer)?.[0] as keyof typeof answers;
  const type = LIBRARY_TYPES[name];
  if (type === name) return linkTo(type, "library.md");
  const outline = outlineOf(jsonSchemaOf(answer));
  return type ? `${outline}. See ${linkTo(type, "library.md")}` : outline;
}

function outlineOf(schema: Schema): string {
  const fields = fieldsOf(schema).map(({ name, schema }) => `${code(name)} (${typeOf(schema)})`);
  return fields.length > 0 ? fields.join(", ") : "a JSON object";
}
