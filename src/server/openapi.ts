import { version } from "../util/package.js";
import { describeHolders, type Route } from "./route.js";
import { answers } from "./schemas.js";
import { jsonSchemaOf } from "./validate.js";

/** OpenAPI 3.1, from the same table that checks each request. */
export function openApiOf(routes: readonly Route[], basePath = ""): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const route of routes) {
    const path = route.path.replace(/:(\w+)/g, "{$1}");
    paths[path] = { ...paths[path], [route.method.toLowerCase()]: operationOf(route) };
  }
  const schemas = Object.fromEntries(Object.entries(answers).map(([name, schema]) => [name, jsonSchemaOf(schema)]));
  return {
    openapi: "3.1.0",
    info: { title: "Countersign", version },
    servers: [{ url: basePath || "/" }],
    paths,
    components: { schemas, securitySchemes: { token: { type: "http", scheme: "bearer" } } },
  };
}

function operationOf(route: Route): object {
  const { id, summary, who, answer } = route;
  const body = route.body && jsonSchemaOf(route.body);
  return {
    operationId: id,
    summary,
    description: `It takes ${describeHolders(route)}.`,
    security: who === "anyone" ? [] : [{ token: [] }],
    parameters: parametersOf(route),
    requestBody: body && { required: body.required !== undefined, content: { "application/json": { schema: body } } },
    responses: {
      200: {
        description: "The answer.",
        content: typeof answer === "string" ? { [answer]: {} } : contentOf("json", answer),
      },
      default: { description: "A problem, as in RFC 9457.", content: contentOf("problem+json", answers.Problem) },
    },
  };
}

function parametersOf({ path, query, headers = {} }: Route): object[] {
  const text = { type: "string" };
  const queried = Object.entries((query && jsonSchemaOf(query).properties) ?? {});
  return [
    ...Array.from(path.matchAll(/:(\w+)/g), ([, name]) => ({ name, in: "path", required: true, schema: text })),
    ...queried.map(([name, schema]) => ({ name, in: "query", schema })),
    ...Object.entries(headers).map(([name, description]) => ({ name, in: "header", description, schema: text })),
  ];
}

function contentOf(subtype: string, answer: unknown): object {
  const [name] = Object.entries(answers).find(([, schema]) => schema === answer) ?? [];
  return { [`application/${subtype}`]: { schema: { $ref: `#/components/schemas/${name}` } } };
}
