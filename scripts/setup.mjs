// `npm run setup`: everything that the tests need, without running them.
import { setUpTests } from './setup/index.mjs';
import { main } from './setup/shell.mjs';

await main(setUpTests);
