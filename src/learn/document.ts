import { Document, isMap, isNode, isScalar, isSeq, parseDocument, visit, YAMLMap, YAMLSeq } from "yaml";
import type { PolicyData } from "../policy/schema.js";
import type { Addition, Additions } from "./additions.js";

const HEADINGS: Record<keyof Additions, string[]> = {
  tools: [
    "Tier 1 reads, and tier 2 makes a change that is easy to take back: both run. Tier 3 is held for a person unless",
    "a rule allows it. Tier 4, and any tool with no tier, is always held. A guess yields to a tier in the tool's code.",
  ],
  facts: ["What each session has looked up."],
  rules: ["A call that matches an `ask` rule is held for a person, whatever else allows it."],
  limits: ["A call past one of these counts is held for a person."],
};

/** The policy's own text with the additions, each under its evidence. Only the `yaml` library writes a value. */
export function writePolicy(text: string, data: PolicyData, additions: Additions, heading: string[]): string {
  const document = editable(text, data);
  document.commentBefore = [document.commentBefore ?? [], commentOf(heading)].flat().join("\n");
  for (const key of ["tools", "facts"] as const) {
    for (const addition of additions[key]) addEntry(document, sectionOf(document, key, YAMLMap), addition);
  }
  for (const key of ["rules", "limits"] as const) {
    for (const { value, evidence } of additions[key]) {
      const list = sectionOf(document, key, YAMLSeq);
      const node = document.createNode(value);
      list.add(Object.assign(node, { commentBefore: commentOf(evidence), spaceBefore: list.items.length > 0 }));
    }
  }
  return document.toString({ lineWidth: 0 });
}

/** JSON is written afresh as YAML. So is a text with aliases, in which one edit could change several places. */
function editable(text: string, data: PolicyData): Document {
  const document: Document = parseDocument(text);
  let isPlain = isMap(document.contents) && !document.contents.flow && document.errors.length === 0;
  visit(document, {
    Alias() {
      isPlain = false;
    },
  });
  return isPlain ? document : new Document(data, { aliasDuplicateObjects: false });
}

function sectionOf<Section extends YAMLMap | YAMLSeq>(
  document: Document,
  key: keyof Additions,
  Kind: new () => Section,
): Section {
  const written = document.get(key, true);
  if (isMap(written) || isSeq(written)) return Object.assign(written as Section, { flow: false });
  const section = new Kind();
  // An empty section may hold examples that are commented out.
  if (isNode(written)) section.commentBefore = written.comment ?? written.commentBefore;
  const spaceBefore = isMap(document.contents) && document.contents.items.length > 0;
  const title = Object.assign(document.createNode(key), { commentBefore: commentOf(HEADINGS[key]), spaceBefore });
  document.set(document.has(key) ? key : title, section);
  return section;
}

/** A tool may have an entry already, with settings other than its tier. */
function addEntry(document: Document, section: YAMLMap, { name, value, evidence }: Addition): void {
  const existing = section.items.find(({ key }) => String(isScalar(key) ? key.value : key) === name);
  const pair = existing ?? document.createPair(name, null);
  if (!existing) section.items.push(pair);
  if (isMap(pair.value)) for (const [key, setting] of Object.entries(value)) pair.value.set(key, setting);
  else pair.value = document.createNode(value, { flow: true });
  if (isNode(pair.key)) pair.key.commentBefore = [pair.key.commentBefore ?? [], commentOf(evidence)].flat().join("\n");
}

function commentOf(lines: readonly string[]): string {
  return lines.map((line) => ` ${line}`).join("\n");
}
