// What four vendors refuse, beyond their protocol's rules in wires.ts. The rules come from DeepSeek's API reference and
// thinking guide, Alibaba Model Studio's error codes, the rules of Moonshot's schema validator (walle, at its default
// level), and Google's guides and issue tracker. None was checked against a live service.
import { demand } from "./wires.js";

const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
const toolTurns = ({ messages }) => messages.filter(({ tool_calls }) => tool_calls);
const schemasOf = ({ tools = [] }) => tools.map((tool) => tool.function.parameters);

function partsOf(schema) {
  const { properties = {}, $defs = {}, items, anyOf = [], additionalProperties } = schema;
  return [...Object.values(properties), ...Object.values($defs), ...anyOf, items, additionalProperties].filter(
    isObject,
  );
}

function checkArguments(body, message) {
  for (const call of toolTurns(body).flatMap(({ tool_calls }) => tool_calls)) {
    try {
      demand(isObject(JSON.parse(call.function.arguments)));
    } catch {
      throw new Error(message);
    }
  }
}

const TYPES = ["null", "boolean", "object", "array", "number", "integer", "string"];

function checkMoonshotSchema(schema, root = schema, depth = 1) {
  const rule = (holds, why) =>
    demand(holds, `tools.function.parameters is not a valid moonshot flavored json schema, details: <${why}>`);
  const { type = [], properties = {}, items = {}, anyOf = [{}], description = "", required = [], $ref = "#" } = schema;
  rule(depth <= 30 && JSON.stringify(schema).length <= 120_000, "schema is too large");
  rule(
    [type].flat().every((each) => TYPES.includes(each)),
    "invalid type",
  );
  rule(Object.values(properties).every(isObject), "property schema must be an object");
  rule(isObject(items), "items must be an object");
  rule(anyOf.length > 0 && anyOf.length <= 500 && anyOf.every(isObject), "anyOf must have 1-500 items");
  rule(!schema.enum || (schema.enum.length > 0 && schema.enum.length <= 1000), "enum must have 1-1000 items");
  rule(typeof description === "string", "description must be a string");
  rule(Array.isArray(required), "required must be an array");
  rule($ref === "#" || $ref.startsWith("#/$defs/"), "references must start with #/$defs/");
  rule($ref === "#" || isObject(root.$defs?.[$ref.slice("#/$defs/".length)]), "invalid $ref path");
  for (const part of partsOf(schema)) checkMoonshotSchema(part, root, depth + 1);
}

const listBounds = (schema) => partsOf(schema).reduce((sum, part) => sum + listBounds(part), schema.maxItems ?? 0);

export const VENDORS = {
  DeepSeek: {
    provider: "openai",
    limitOf: (body) => body.max_tokens,
    check(body) {
      demand(schemasOf(body).length <= 128, "A max of 128 functions are supported");
      demand(
        body.messages.every(({ role }) => ["system", "user", "assistant", "tool"].includes(role)),
        "unknown role",
      );
      demand(
        toolTurns(body).every(({ reasoning_content }) => typeof reasoning_content === "string"),
        "The `reasoning_content` in the thinking mode must be passed back to the API.",
      );
    },
  },
  Qwen: {
    provider: "openai",
    limitOf: (body) => body.max_tokens,
    check(body) {
      demand(body.stream, "This model only support stream mode, please enable the stream parameter");
      checkArguments(body, 'The "function.arguments" parameter of the code model must be in JSON format.');
    },
  },
  Kimi: {
    provider: "openai",
    limitOf: (body) => body.max_completion_tokens ?? body.max_tokens,
    check(body) {
      demand(schemasOf(body).length <= 128, "too many tools");
      demand(
        (body.tools ?? []).every((tool) => /^[A-Za-z_]/.test(tool.function.name)),
        "function name is invalid",
      );
      for (const schema of schemasOf(body)) checkMoonshotSchema(schema);
      checkArguments(body, "Invalid request: the arguments of a tool call are not valid JSON");
      demand(
        toolTurns(body).every(({ reasoning_content }) => reasoning_content),
        "thinking is enabled but reasoning_content is missing in assistant tool call message",
      );
    },
  },
  Gemini: {
    provider: "gemini",
    limitOf: (body) => body.generationConfig.maxOutputTokens,
    check({ tools = [] }) {
      const declared = tools.flatMap(({ functionDeclarations }) => functionDeclarations);
      demand(declared.length <= 512, "At most 512 function declarations can be specified.");
      for (const { parametersJsonSchema } of declared) {
        demand(listBounds(parametersJsonSchema) <= 960, "Request contains an invalid argument.");
      }
    },
  },
};
