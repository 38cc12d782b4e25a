// This runs before the rest of the package, so it uses only what every Node with ES modules has.
const version = process.versions.node;
const [major, minor] = version.split(".").map(Number);
if (major < 20 || (major === 20 && minor < 19)) {
  throw new Error(`Countersign needs Node 20.19 or later, and this is Node ${version}. Install a newer Node.`);
}
