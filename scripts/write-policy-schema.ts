// The policy's JSON Schema for editors.
import { writeFileSync } from "node:fs";
import { editorSchemaText } from "../src/policy/editor-schema.js";

writeFileSync(new URL("../dist/policy.schema.json", import.meta.url), editorSchemaText());
