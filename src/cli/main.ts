import { reportFailure } from "./exit.js";
import { flush, ignoreStreamErrors } from "./output/print.js";
import { createProgram } from "./program.js";

const program = createProgram();
ignoreStreamErrors();
try {
  await program.parseAsync();
} catch (error) {
  reportFailure(error, program.opts().json === true);
}
await flush();
// A policy's module may have left a timer or a connection open.
process.exit();
