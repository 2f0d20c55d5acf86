// dist/cli.js. Runs dist/cli-main.js from a code cache, which saves a third of what the CLI adds to Node's own start.
import path from 'node:path';
import { compileBundle } from '../protocol/code-cache';
import { geniePaths } from '../protocol/paths';

const bundle = compileBundle(path.join(__dirname, 'cli-main.js'), geniePaths());
const onlyPrintsHelp =
  process.argv.length < 3 || process.argv.some((word) => /^(-h|-V|--help|--version|help)$/.test(word));
// At exit, the cache also holds the functions that this run compiled on its way to the controller.
process.once('exit', (code) => {
  // A sandbox hides the cache's folder.
  if (code === 0 && !onlyPrintsHelp && !process.env.GENIE_CHANNEL) bundle.save();
});
bundle.run();
