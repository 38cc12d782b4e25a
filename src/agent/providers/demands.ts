import { messageOf } from "../../util/errors.js";
import { isObject } from "../../util/json.js";
import type { ModelTurn } from "../model.js";
import type { ProviderRequest, Respond } from "./provider.js";

/**
 * Servers of one protocol want different things, and a URL does not say which server it is. So where one refuses a
 * request in the words of a known demand, it is asked again at once, and from then on, with that demand met.
 */
export function meetingDemands<Demand extends string>(
  wordings: Record<Demand, RegExp>,
  respond: (request: ProviderRequest, demands: ReadonlySet<Demand>) => Promise<ModelTurn>,
): Respond {
  const demands = new Set<Demand>();
  const known = Object.keys(wordings) as Demand[];
  return async (request) => {
    for (;;) {
      try {
        return await respond(request, demands);
      } catch (error) {
        const isRefusal = isObject(error) && (error.status === 400 || error.status === 422);
        const demand = isRefusal && known.find((each) => !demands.has(each) && wordings[each].test(messageOf(error)));
        if (!demand) throw error;
        demands.add(demand);
      }
    }
  };
}
