import type { ComponentChildren, VNode } from "preact";
import { useId } from "preact/hooks";
import { escapeText, toJson } from "../../../src/util/escape.js";
import { formatPath, isObject, type JsonObject, type Path } from "../../../src/util/json.js";
import { Passage, Text } from "../parts/text.js";
import { asInTextBox, type Draft, own, retype, Typed } from "./draft.js";
import { blankFor, choicesOf, hintFor, listOf, simplify } from "./schema.js";

interface FieldProps<Value = Draft | undefined> {
  root: JsonObject;
  schema: JsonObject;
  path: Path;
  value: Value;
  onChange(value: Draft): void;
  /** Present where the value may be left out. */
  onRemove?(): void;
}

/** The fields of an object: those that the schema declares, then any others that it has. */
export function Fields({ root, schema, path, value, onChange }: FieldProps<Record<string, Draft>>): VNode {
  const properties = isObject(schema.properties) ? schema.properties : {};
  const without = (key: string): Draft => Object.fromEntries(Object.entries(value).filter(([each]) => each !== key));
  return (
    <>
      {[...new Set([...Object.keys(properties), ...Object.keys(value)])].map((key) => (
        <Field
          key={key}
          root={root}
          schema={simplify(own(properties, key) ?? schema.additionalProperties, root)}
          path={[...path, key]}
          value={own(value, key)}
          onChange={(item) => onChange({ ...value, [key]: item })}
          onRemove={listOf(schema.required).includes(key) ? undefined : () => onChange(without(key))}
        />
      ))}
    </>
  );
}

function Items({ root, schema, path, value, onChange }: FieldProps<Draft[]>): VNode {
  const schemaAt = (index: number): JsonObject =>
    simplify(listOf(schema.prefixItems ?? schema.items)[index] ?? schema.items, root);
  return (
    <>
      {value.map((item, index) => (
        <Field
          key={index}
          root={root}
          schema={schemaAt(index)}
          path={[...path, index]}
          value={item}
          onChange={(changed) => onChange(value.with(index, changed))}
          onRemove={() => onChange(value.toSpliced(index, 1))}
        />
      ))}
      <Link
        label="Add an item"
        of={path}
        onClick={() => onChange([...value, blankFor(schemaAt(value.length), root)])}
      />
    </>
  );
}

function Field(props: FieldProps): VNode {
  const { root, schema, path, value, onChange, onRemove } = props;
  const id = useId();
  const key = path.at(-1) ?? "";
  const name = <Text>{typeof key === "number" ? `Item ${key + 1}` : key}</Text>;
  const hint = hintFor(schema);
  const isUnset = value === undefined || value === null;
  const group = groupFor(props);
  const hasControl = !isUnset && !group;
  return (
    // biome-ignore lint/a11y/useAriaPropsSupportedByRole: the label is only set with the role.
    <div class="field" role={group && "group"} aria-labelledby={group && id}>
      <div class="spread">
        {hasControl ? (
          <label class="label" for={id}>
            {name}
          </label>
        ) : (
          <span class="label" id={id}>
            {name} {isUnset && <span class="quiet">{value === null ? "null" : "not set"}</span>}
          </span>
        )}
        {isUnset && <Link label="Set" of={path} onClick={() => onChange(blankFor(schema, root))} />}
        {!isUnset && onRemove && <Link label="Remove" of={path} onClick={onRemove} />}
      </div>
      {hasControl && <Control {...props} value={value} id={id} />}
      {hint && (
        <span class="hint" id={`${id}-hint`}>
          <Text most={400}>{hint}</Text>
        </span>
      )}
      {group && <div class="nested">{group}</div>}
    </div>
  );
}

function groupFor(props: FieldProps): VNode | undefined {
  const { value } = props;
  if (typeof value !== "object" || value === null || value instanceof Typed) return undefined;
  if (!Array.isArray(value)) return <Fields {...props} value={value} />;
  return <Items {...props} value={value} />;
}

/** The value's own type picks the control, so a schema that the form cannot follow never changes a value. */
function Control({ schema, value, onChange, id }: FieldProps<Draft> & { id: string }): VNode {
  const common = { id, "aria-describedby": hintFor(schema) ? `${id}-hint` : undefined };
  const choices: Draft[] = typeof value === "boolean" ? [true, false] : choicesOf(schema);
  if (choices.includes(value)) {
    return (
      <select
        {...common}
        value={choices.indexOf(value)}
        onChange={(event) => onChange(choices[event.currentTarget.selectedIndex] ?? null)}
      >
        {choices.map((choice, index) => (
          <option key={index} value={index}>
            {typeof choice === "string" ? escapeText(choice) : toJson(choice)}
          </option>
        ))}
      </select>
    );
  }
  if (typeof value === "string") {
    const visible = value.replace(/[\r\n\t]/g, "");
    return (
      <>
        <textarea
          {...common}
          class="fitted"
          rows={Math.min(value.split("\n", 12).length, 12)}
          dir="auto"
          value={asInTextBox(value)}
          onInput={(event) => onChange(retype(value, event.currentTarget.value))}
        />
        {escapeText(visible) !== visible && (
          <span class="hint">
            It has hidden characters: <Passage most={300}>{value}</Passage>
          </span>
        )}
      </>
    );
  }
  const { kind, text } = value instanceof Typed ? value : new Typed("number", String(value));
  const onInput = ({ currentTarget }: { currentTarget: { value: string } }): void =>
    onChange(new Typed(kind, currentTarget.value));
  // A number input would round, and would change under the scroll wheel.
  if (kind === "number")
    return <input {...common} inputMode="decimal" autocomplete="off" value={text} onInput={onInput} />;
  return <textarea {...common} class="json" placeholder="JSON" spellcheck={false} value={text} onInput={onInput} />;
}

function Link({ label, of, onClick }: { label: ComponentChildren; of: Path; onClick(): void }): VNode {
  return (
    <button type="button" class="link" onClick={onClick}>
      {label}
      <span class="unseen">: {escapeText(formatPath(of))}</span>
    </button>
  );
}
