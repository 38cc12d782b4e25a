import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Json } from "../../../src/util/json.js";
import { clip } from "../../../src/util/text.js";
import { More, Passage, reveal } from "./text.js";

/** Text that would pass for another type, or whose ends cannot be seen, is quoted. */
const AMBIGUOUS = /^$|^[\s"]|\s$|^(true|false|null|\[\]|\{\}|-?\d+(\.\d+)?(e[+-]?\d+)?)$/i;

const DEEPEST_TABLE = 4;

const BETWEEN_WORDS = /(?<=[_./-])|(?<=\p{Ll})(?=\p{Lu})/u;

/** A key, which may wrap between its words in snake_case or camelCase. */
function Name({ children }: { children: string }): VNode {
  const words = clip(children, 2000).split(BETWEEN_WORDS);
  return <bdi>{words.map((word, index) => [index > 0 && <wbr key={index} />, reveal(word)])}</bdi>;
}

export function ValueBox({ value }: { value: Json }): VNode {
  return (
    <div class="box">
      <Value value={value} />
    </div>
  );
}

/** Any JSON value. A number is written as it will be sent, with no grouping or rounding. */
export function Value({ value, depth = 0 }: { value: Json; depth?: number }): VNode {
  const [shown, setShown] = useState(30);
  if (typeof value === "string") {
    return <Passage>{AMBIGUOUS.test(value) && !value.trim().includes("\n") ? `"${value}"` : value}</Passage>;
  }
  const entries = typeof value === "object" && value !== null ? Object.entries(value) : [];
  if (entries.length === 0) return <span class="literal">{JSON.stringify(value)}</span>;
  if (depth === DEEPEST_TABLE) return <Passage>{JSON.stringify(value)}</Passage>;
  const isList = Array.isArray(value);
  return (
    <>
      <dl class={isList ? "value items" : "value"}>
        {entries.slice(0, shown).map(([key, item]) => (
          <div key={key}>
            <dt>{isList ? Number(key) + 1 : <Name>{key}</Name>}</dt>
            <dd>
              <Value value={item} depth={depth + 1} />
            </dd>
          </div>
        ))}
      </dl>
      <More left={entries.length - shown} of={isList ? "items" : "fields"} onClick={() => setShown(shown * 10)} />
    </>
  );
}
