import type { Route } from "../route.js";
import { access } from "./access.js";
import { activity } from "./activity.js";
import { deciding } from "./deciding.js";
import { elsewhere } from "./elsewhere.js";
import { events } from "./events.js";
import { grants } from "./grants.js";
import { oversight } from "./oversight.js";
import { plans } from "./plans.js";
import { propose } from "./propose.js";
import { reading } from "./reading.js";
import { service } from "./service.js";

export const ROUTES: readonly Route[] = [
  propose,
  ...reading,
  ...deciding,
  ...plans,
  ...grants,
  ...elsewhere,
  ...events,
  ...oversight,
  ...activity,
  ...access,
  ...service,
];
