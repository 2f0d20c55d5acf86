// Mocha's spec reporter, which also leaves the totals in a file for scripts/test.mjs.
const { writeFileSync } = require('node:fs');
const { reporters } = require('mocha');

module.exports = class extends reporters.Spec {
  constructor(runner, options) {
    super(runner, options);
    // In parallel, mocha ends the whole run for a suite that bails. Its worker has already cut that suite short.
    if (runner.isParallelMode()) {
      for (const event of ['suite', 'suite end']) runner.on(event, (suite) => (suite._bail = false));
    }
    // A whole run is long, so its failures can be read before it ends.
    runner.on('fail', (_, error) => runner.isParallelMode() && console.log(error.stack ?? error.message));
    const skipped = [];
    runner.on('pending', (test) => skipped.push(test.fullTitle()));
    runner.once('end', () =>
      writeFileSync(process.env.GENIE_TEST_TOTALS, JSON.stringify({ ...runner.stats, skipped })),
    );
  }
};
