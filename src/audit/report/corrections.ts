import type { Projection } from "../../core/events.js";
import { maskerFor } from "../../core/sensitive.js";
import { sameJson } from "../../util/digest.js";
import { isObject, type Json } from "../../util/json.js";
import { clip } from "../../util/text.js";

/**
 * The fields in which an action differs from the model's version. They are dotted and pass through lists, as
 * `sensitive` names them. A sensitive field is not looked into, since its keys may be as secret as its values.
 */
export function correctedFields(action: Projection): string[] {
  const { proposedArgs, args } = action.content;
  const { sensitive = [] } = action.state;
  const differences = (before: Json | undefined, after: Json | undefined, path: string): string[] => {
    if (!sensitive.includes(path)) {
      if (isObject(before) && isObject(after)) {
        const [old, edited] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
        return [...new Set([...old.keys(), ...edited.keys()])].flatMap((key) =>
          differences(old.get(key), edited.get(key), path === "" ? key : `${path}.${key}`),
        );
      }
      if (Array.isArray(before) && Array.isArray(after) && before.length === after.length) {
        return before.flatMap((item, index) => differences(item, after[index], path));
      }
    }
    return before !== undefined && after !== undefined && sameJson(before, after) ? [] : [path];
  };
  const mask = maskerFor(action);
  const fields = proposedArgs ? differences(proposedArgs, args, "") : [];
  return [...new Set(fields.map((field) => clip(mask.quoted(field), 200)))];
}
