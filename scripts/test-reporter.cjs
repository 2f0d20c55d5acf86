// Mocha's spec reporter, which also leaves the totals in a file for scripts/test.mjs.
const { writeFileSync } = require('node:fs');
const { reporters } = require('mocha');

module.exports = class extends reporters.Spec {
  constructor(runner, options) {
    super(runner, options);
    runner.once('end', () => writeFileSync(process.env.GENIE_TEST_TOTALS, JSON.stringify(runner.stats)));
  }
};
