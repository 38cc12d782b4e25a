export type { Authenticate, Identity } from "./auth/application.js";
export type { TokenInfo } from "./auth/token-store.js";
export { createToken, listTokens, type NewToken, revokeToken, type TokenOptions } from "./auth/tokens.js";
export { createHandler, type Handler } from "./handler.js";
export { type ServeOptions, type Server, serve } from "./listen.js";
export type { HandlerOptions, Log } from "./state.js";
