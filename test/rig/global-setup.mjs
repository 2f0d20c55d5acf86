// Tests that open a store from the sources need this one file of dist/.
export { ensureEmptyDatabase as mochaGlobalSetup } from '../../scripts/setup/database.mjs';
