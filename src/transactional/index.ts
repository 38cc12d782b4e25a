export { type TransactionContext, transactional } from "./transactional.js";
