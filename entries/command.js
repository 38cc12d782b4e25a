#!/usr/bin/env node
// The command reports its own failures. What is caught here kept it from loading.
import("./check-node.js")
  .then(() => import("#command"))
  .catch((error) => {
    console.error(error.message);
    process.exitCode = 2;
  });
