import type { VNode } from "preact";
import { useId, useState } from "preact/hooks";
import { escapeText } from "../../../src/util/escape.js";
import { formatPath, type Json, type JsonObject, ownValue, type Path } from "../../../src/util/json.js";
import { Text } from "../parts/text.js";
import { Control, FormButton } from "./controls.js";
import { type Draft, type DraftObject, isDraftObject } from "./draft.js";
import {
  blankFor,
  choicesOf,
  fitOf,
  formsOf,
  hintFor,
  listOf,
  nameOfForm,
  propertiesOf,
  schemaOfKey,
  switchTo,
  tagsOf,
  takesNewKeys,
} from "./schema.js";

interface ValueProps<Value> {
  root: JsonObject;
  path: Path;
  value: Value;
  onChange(value: Draft): void;
}

/** `form` is the one of its schema's alternatives that the value has. */
type GroupProps<Value> = ValueProps<Value> & { form: JsonObject };

interface FieldProps extends ValueProps<Draft | undefined> {
  schema: Json | undefined;
  /** Present where the value may be left out. */
  onRemove?(): void;
}

export function Form(props: Omit<ValueProps<DraftObject>, "path">): VNode {
  const { form, chooser } = useForm({ ...props, schema: props.root, path: [] });
  return (
    <>
      {chooser}
      <Fields {...props} form={form} path={[]} />
    </>
  );
}

/** The alternative that fits the value best and, where the schema has several, the list to choose another from. */
function useForm({ root, schema, path, value, onChange }: FieldProps): {
  form: JsonObject;
  chooser?: VNode;
  isNullable: boolean;
} {
  const { forms, isNullable } = formsOf(schema, root);
  const [chosen, setChosen] = useState(-1);
  const fits = forms.map((form) => fitOf(form, value, root));
  const best = Math.max(...fits);
  const index = fits[chosen] === best ? chosen : fits.indexOf(best);
  const form = forms[index] ?? {};
  if (forms.length < 2 || value === undefined || value === null) return { form, isNullable };
  const chooser = (
    <select
      aria-label={`Kind of ${escapeText(formatPath(path)) || "call"}`}
      value={index}
      onChange={({ currentTarget: { selectedIndex } }) => {
        setChosen(selectedIndex);
        onChange(switchTo(forms[selectedIndex] ?? {}, form, value, root));
      }}
    >
      {forms.map((each, place) => (
        <option key={place} value={place}>
          {escapeText(nameOfForm(each, root))}
        </option>
      ))}
    </select>
  );
  return { form, chooser, isNullable };
}

/** The fields of an object: those that the schema declares, then any others that it has. */
function Fields(props: GroupProps<DraftObject>): VNode {
  const { root, form, path, value, onChange } = props;
  // A union's tag has one value for each kind, and is changed in the list of kinds.
  const tags = tagsOf(form, root).filter(
    ([key, tag]) => ownValue(value, key) === tag && listOf(form.required).includes(key),
  );
  const keys = new Set([...Object.keys(propertiesOf(form)), ...Object.keys(value)]);
  for (const [key] of tags) keys.delete(key);
  const without = (key: string): Draft => Object.fromEntries(Object.entries(value).filter(([each]) => each !== key));
  return (
    <>
      {[...keys].map((key) => (
        <Field
          key={key}
          root={root}
          schema={schemaOfKey(form, key)}
          path={[...path, key]}
          value={ownValue(value, key)}
          onChange={(item) => onChange({ ...value, [key]: item })}
          onRemove={listOf(form.required).includes(key) ? undefined : () => onChange(without(key))}
        />
      ))}
      {takesNewKeys(form) && <NewKey {...props} />}
    </>
  );
}

function NewKey({ root, form, path, value, onChange }: GroupProps<DraftObject>): VNode {
  const [typed, setTyped] = useState("");
  const key = typed.trim();
  const isTaken = Object.hasOwn(value, key);
  function add(): void {
    if (key === "" || isTaken) return;
    onChange({ ...value, [key]: blankFor(schemaOfKey(form, key), root) });
    setTyped("");
  }
  return (
    <div class="field">
      <div class="spread">
        <input
          aria-label={`A new key${path.length > 0 ? ` in ${escapeText(formatPath(path))}` : ""}`}
          placeholder="A new key"
          autocomplete="off"
          value={typed}
          onInput={(event) => setTyped(event.currentTarget.value)}
          onKeyDown={(event) => event.key === "Enter" && !event.isComposing && add()}
        />
        <FormButton label="Add the key" of={path} onClick={add} />
      </div>
      {isTaken && <span class="hint">It has that key already.</span>}
    </div>
  );
}

function Items({ root, form, path, value, onChange }: GroupProps<Draft[]>): VNode {
  const schemaAt = (index: number): Json | undefined => listOf(form.prefixItems ?? form.items)[index] ?? form.items;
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
      <FormButton
        label="Add an item"
        of={path}
        onClick={() => onChange([...value, blankFor(schemaAt(value.length), root)])}
      />
    </>
  );
}

function Field(props: FieldProps): VNode {
  const { root, path, value, onChange, onRemove } = props;
  const id = useId();
  const { form, chooser, isNullable } = useForm(props);
  const key = path.at(-1) ?? "";
  const name = <Text>{typeof key === "number" ? `Item ${key + 1}` : key}</Text>;
  const hint = hintFor(form);
  const isUnset = value === undefined || value === null;
  const group = Array.isArray(value) ? (
    <Items {...props} form={form} value={value} />
  ) : isDraftObject(value) ? (
    <Fields {...props} form={form} value={value} />
  ) : undefined;
  const choices = choicesOf(form);
  // The list of kinds already shows a constant.
  const hasControl = !isUnset && !group && !(chooser && choices.length === 1 && choices[0] === value);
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
        <span class="buttons">
          {isUnset && <FormButton label="Set" of={path} onClick={() => onChange(blankFor(form, root))} />}
          {isNullable && value !== null && <FormButton label="Make null" of={path} onClick={() => onChange(null)} />}
          {value !== undefined && onRemove && <FormButton label="Remove" of={path} onClick={onRemove} />}
        </span>
      </div>
      {chooser}
      {hasControl && (
        <Control
          id={id}
          describedBy={hint ? `${id}-hint` : undefined}
          choices={choices}
          value={value}
          onChange={onChange}
        />
      )}
      {hint && (
        <span class="hint" id={`${id}-hint`}>
          <Text most={400}>{hint}</Text>
        </span>
      )}
      {group && <div class="nested">{group}</div>}
    </div>
  );
}
