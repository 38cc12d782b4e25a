import { z } from "zod";
import { fileTools } from "../../src/file-tools/index.js";
import { type Declaration, readEntryPoints } from "./declarations.js";
import { fieldsOf } from "./fields.js";
import { anchorOf, type Block, code, codeBlock, entry, item, linkTo, page, paragraph, series } from "./markdown.js";

const OTHER_TYPES = "Other types";

/** Types whose values or keys are explained on another page. */
const EXPLAINED_AT: Record<string, string> = {
  PolicyData: "[Policy](policy.md)",
  Repeat: "[the policy's tools](policy.md#tools)",
  Status: linkTo("Statuses", "codes.md"),
  OutcomeCode: linkTo("Outcome codes", "codes.md"),
  ErrorCode: linkTo("Error codes", "codes.md"),
  EventType: linkTo("Events", "codes.md"),
  Notice: linkTo("Notices", "codes.md"),
  RunStatus: linkTo("Agent runs", "codes.md"),
  RunCode: linkTo("Agent runs", "codes.md"),
  RollbackStep: linkTo("Rollback steps", "codes.md"),
  VerifyProblem: linkTo("Verify problems", "codes.md"),
  Suggestion: linkTo("Report suggestions", "codes.md"),
  Moment: linkTo("Crash test moments", "codes.md"),
  CrashVerdict: linkTo("Crash test verdicts", "codes.md"),
};

export function libraryPage(): string {
  const sections = new Map([...readEntryPoints()].map(([name, exported]) => [name, exported.sort(byKindAndName)]));
  sections.set(OTHER_TYPES, unexportedTypesOf([...sections.values()].flat()));
  // A declaration is described in the first section that has it.
  const homes = new Map<Declaration, string>();
  for (const [name, all] of sections) for (const each of all) if (!homes.has(each)) homes.set(each, name);
  const headings = headingsOf(homes);
  const link = (to: Declaration): string => `[${to.name}](#${anchorOf(headings.get(to) ?? "")})`;

  return page("Library", [
    paragraph(`Every export, by entry point. A session, tenant, person, role or request key is 1 to 512 characters, with no
      control characters. An unknown option is an error, so a misspelt \`dryRun\` cannot pay.`),
    [...sections.keys()].map((name) => item(linkTo(name))),
    ...[...sections].flatMap(([name, all]) => [
      `## ${name}`,
      paragraph(
        name === OTHER_TYPES ? "The exports use these. They cannot be imported." : `${all.map(link).join(", ")}.`,
      ),
      ...all.flatMap((each) =>
        homes.get(each) === name ? [`### ${headings.get(each)}`, ...describe(each, link)] : [],
      ),
    ]),
  ]);
}

function byKindAndName(first: Declaration, second: Declaration): number {
  return Number(first.isType) - Number(second.isType) || first.name.localeCompare(second.name, "en");
}

function unexportedTypesOf(exported: Declaration[]): Declaration[] {
  const reached = new Set(exported);
  for (const { uses } of reached) for (const used of uses) reached.add(used);
  return [...reached].filter((each) => !exported.includes(each)).sort(byKindAndName);
}

/** A name alone, unless another would share its anchor: then "FakeClock (type)", or "gateTools (langchain)". */
function headingsOf(homes: Map<Declaration, string>): Map<Declaration, string> {
  const all = [...homes.keys()];
  const headingOf = (each: Declaration, home: string): string => {
    const twins = all.filter((other) => other !== each && anchorOf(other.name) === anchorOf(each.name));
    if (twins.some(({ isType }) => isType === each.isType)) return `${each.name} (${home.split("/").at(-1)})`;
    return twins.length > 0 && each.isType ? `${each.name} (type)` : each.name;
  };
  return new Map([...homes].map(([each, home]) => [each, headingOf(each, home)]));
}

function describe(declaration: Declaration, link: (to: Declaration) => string): Block[] {
  const { name, doc, forms, members, values, uses } = declaration;
  const links = [EXPLAINED_AT[name] ?? [], [...uses].filter((used) => used !== declaration).map(link)].flat();
  const paragraphs = (text: string): string[] => text.split("\n\n").map(paragraph);
  return [
    ...paragraphs(doc),
    ...forms.flatMap((form) => [codeBlock("typescript", form.source), ...paragraphs(form.doc)]),
    values.length > 0 ? paragraph(`One of ${series(values.map(code), "or")}.`) : "",
    members.map((member) => entry(code(member.source), member.doc)),
    name === "fileTools" ? listFileTools() : "",
    links.length > 0 ? paragraph(`See ${links.join(", ")}.`) : "",
  ];
}

function listFileTools(): string[] {
  return fileTools().map(({ name, tier, description, input }) => {
    const fields = fieldsOf(z.toJSONSchema(input as z.ZodType, { io: "input" }));
    const names = fields.map((field) => field.name + (field.isRequired ? "" : "?"));
    return entry(`${code(`${name}(${names.join(", ")})`)}, tier ${tier}`, description?.replace(/\S*\*\S*\w/g, code));
  });
}
