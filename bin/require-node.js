// Imported first by the other scripts here, and written in syntax that older versions of Node can parse.
const MIN_NODE_VERSION = 26;

if (Number.parseInt(process.versions.node) < MIN_NODE_VERSION) {
  console.error(`Toolgate requires Node ${MIN_NODE_VERSION} or later, and this is Node ${process.versions.node}.`);
  process.exit(1);
}
