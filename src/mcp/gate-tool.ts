import type { CallToolResult } from "@modelcontextprotocol/client";
import { errorText } from "../core/mcp-result.js";
import { createMasker } from "../core/sensitive.js";
import type { GateServices } from "../gate/index.js";
import { isSame, withGainedKeys } from "../tools/arguments/read.js";
import type { Tool, ToolContext } from "../tools/define.js";
import type { Hints, ResolvedSettings } from "../tools/settings.js";
import { sameJson } from "../util/digest.js";
import { MINUTE, SECOND } from "../util/duration.js";
import { maskedDetail } from "../util/environment.js";
import { McpToolError, ToolError } from "../util/errors.js";
import type { JsonObject } from "../util/json.js";
import { clip } from "../util/text.js";
import { pinFault } from "./pins.js";
import type { Requester, UpstreamResponse } from "./requester.js";
import { aboutServer } from "./settings.js";
import type { Definition } from "./upstream/definitions.js";
import { exchange } from "./upstream/exchange.js";
import type { Upstream } from "./upstream/upstream.js";

/** A server's tool as the gate has it. When any part changes, the gate gets a new tool. */
export interface Offer {
  name: string;
  upstream: Upstream;
  definition: Definition;
  hints: Hints;
}

/** `requesterOf` finds the client that waits for an action. While `isAvailable` is false, approved actions wait. */
export function gateTool(
  services: GateServices,
  { name, upstream, definition, hints }: Offer,
  requesterOf: (actionId: string) => Requester | undefined,
  isAvailable: () => boolean,
): Tool<JsonObject, CallToolResult> {
  const { tool, digest } = definition;
  const current = (): Definition | undefined => upstream.definitions.get(tool.name);
  const settings = (): Pick<ResolvedSettings, "timeoutMs" | "sensitive"> =>
    services.tools.find(name, {})?.settings ?? { timeoutMs: MINUTE, sensitive: undefined };

  const call = (args: JsonObject, { signal, idempotencyKey }: ToolContext, requester?: Requester): Promise<unknown> =>
    exchange(upstream, {
      send: (connection, extra, options) => connection.callTool(tool, { arguments: args, ...extra }, options),
      check() {
        if (current()?.digest === digest) return;
        throw new ToolError(
          `${aboutServer(upstream.name)} has just changed or withdrawn this tool, so it was not called.`,
        );
      },
      meta: { "countersign/idempotencyKey": idempotencyKey },
      timeoutMs: settings().timeoutMs,
      requester,
      signal,
    });

  return {
    name,
    description: tool.description,
    input: tool.inputSchema,
    hints,
    isRelay: true,
    hold: () => pinFault(services.policy, upstream.name, definition),
    // An approved action waits while its server is known to be down.
    isAvailable: () => upstream.isUp && isAvailable(),
    // With the definition as its basis, an approval does not outlast a change to the tool.
    async preview(args, { actionId }) {
      await refuseFilledDefaults(services, actionId, args);
      const { timeoutMs, sensitive } = settings();
      await upstream.readyWithin(Math.min(timeoutMs / 2, 5 * SECOND), true).catch(() => {});
      const shown = JSON.stringify(createMasker(sensitive, [args]).args(args));
      const basis = { server: upstream.name, definition: current()?.digest ?? null };
      // The listing above may be the first to show a change, after the reasons for the hold were settled.
      const warning = pinFault(services.policy, upstream.name, current() ?? definition);
      return { summary: `${warning ? `${warning} ` : ""}${upstream.name}: ${clip(shown, 500)}`, basis };
    },
    async execute(args, toolContext) {
      const requester = requesterOf(toolContext.actionId);
      const response: UpstreamResponse = { actionId: toolContext.actionId };
      if (requester) requester.response = response;
      const result = (await call(args, toolContext, requester).catch((error) => {
        response.error = error;
        requester?.onResponse?.();
        throw error;
      })) as CallToolResult;
      response.result = result.isError ? maskedDetail(result) : result;
      requester?.onResponse?.();
      if (!result.isError) return result;
      throw new McpToolError(errorText(result.content), result);
    },
  };
}

/**
 * Version 0.1.0 filled in defaults as it held an action. An approver cannot tell them from what the model sent, and an edit
 * made without the tool puts them back. So such an action does not run.
 */
async function refuseFilledDefaults({ ledger }: GateServices, actionId: string, args: JsonObject): Promise<void> {
  const { state, content } = (await ledger.action(actionId)) ?? {};
  if (!content?.input || state?.attempt || !sameJson(content.args, args)) return;
  if (isSame(withGainedKeys(content.input, args), content.input)) return;
  throw new Error("it was held with defaults that its caller never sent. Make the call again: they are now left out");
}
