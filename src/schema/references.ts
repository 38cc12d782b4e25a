import { unescape as decodeFragment } from "node:querystring";
import { isObject, type Json, type JsonObject, ownValue } from "../util/json.js";

/** The root of a schema, or a part of it that has an `$id`. Pointers and anchors are relative to one. */
interface Document {
  top: JsonObject;
  anchors: Map<Json, JsonObject>;
}

interface Index {
  byId: Map<string, Document>;
  /** The document that each part lies in. */
  byPart: Map<JsonObject, Document>;
}

/** What a reference means, by an `$id`, an anchor or a pointer. `holder` is the part of `root` that has it. */
export function targetOf(reference: string, holder: JsonObject, root: JsonObject): Json | undefined {
  const [, id = "", fragment = ""] = /^([^#]*)#?(.*)$/s.exec(reference) ?? [];
  const { byId, byPart } = indexOf(root);
  const document = id === "" ? (byPart.get(holder) ?? byPart.get(root)) : byId.get(id);
  if (fragment !== "" && !fragment.startsWith("/")) return document?.anchors.get(fragment);
  const childOf = (parent: Json | undefined, key: string): Json | undefined =>
    typeof parent === "object" && parent !== null ? ownValue(parent as JsonObject, key) : undefined;
  return pointerParts(decodeFragment(fragment)).reduce(childOf, document?.top);
}

export function pointerParts(pointer: string): string[] {
  return pointer
    .split("/")
    .slice(1)
    .map((part) => part.replaceAll("~1", "/").replaceAll("~0", "~"));
}

const indexes = new WeakMap<JsonObject, Index>();

function indexOf(root: JsonObject): Index {
  const known = indexes.get(root);
  if (known) return known;
  const index: Index = { byId: new Map(), byPart: new Map() };
  const visit = (part: Json, outer: Document): void => {
    if (Array.isArray(part)) for (const item of part) visit(item, outer);
    if (!isObject(part)) return;
    // Draft-07 writes an anchor as `$id: "#name"`.
    const [id, anchor] = typeof part.$id === "string" ? part.$id.split("#") : [];
    const document = id ? { top: part, anchors: new Map() } : outer;
    if (id) index.byId.set(id, document);
    index.byPart.set(part, document);
    for (const name of [anchor, part.$anchor, part.$dynamicAnchor]) if (name) document.anchors.set(name, part);
    for (const child of Object.values(part)) visit(child, document);
  };
  visit(root, { top: root, anchors: new Map() });
  indexes.set(root, index);
  return index;
}
