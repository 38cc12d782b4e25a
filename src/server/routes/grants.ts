import { sourceOf } from "../../core/grants.js";
import { inputs, noSuchGrant } from "../../gate/index.js";
import { strictObject } from "../../util/problems.js";
import { hasTenant, readByTenant } from "../auth/scope.js";
import { NO_FIELDS, params } from "../params.js";
import { json } from "../problem.js";
import { PEOPLE, route } from "../route.js";
import { answers } from "../schemas.js";

export const grants = [
  route({
    id: "previewGrant",
    method: "POST",
    path: "/v1/actions/:id/preview-grant",
    summary: "What approving with this grant would cover, in plain words. It changes nothing.",
    who: PEOPLE,
    body: strictObject({ grant: inputs.grantPreview.shape.grant }),
    answer: answers.GrantPreview,
    handle: async ({ server, caller, id, body }) =>
      json(await server.services.previewGrant(id, { ...body, by: caller.id, roles: caller.roles })),
  }),
  route({
    id: "listGrants",
    method: "GET",
    path: "/v1/grants",
    summary: "The grants whose time is not up, with what each has used. `since` adds those that have expired since.",
    who: PEOPLE,
    query: strictObject({ tenant: params.name, since: params.time }),
    answer: answers.Grants,
    async handle({ gate, caller, query: { tenant, since } }) {
      const lists = await readByTenant(caller, tenant, (each) => gate.grants({ tenant: each, since }));
      return json({ grants: lists.flat() });
    },
  }),
  route({
    id: "revokeGrant",
    method: "POST",
    path: "/v1/grants/:grant/revoke",
    summary: "End a grant, whoever made it.",
    who: PEOPLE,
    body: NO_FIELDS,
    answer: answers.Grant,
    async handle({ server, gate, caller, hono }) {
      const id = hono.req.param("grant") ?? "";
      const source = /^\w{1,100}$/.test(id) ? await server.services.ledger.actionHead(sourceOf(id)) : undefined;
      if (!source || !hasTenant(caller, source.tenant)) throw noSuchGrant(id);
      return json(await gate.revoke(id, { by: caller.id }));
    },
  }),
];
