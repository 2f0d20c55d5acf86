// With `--require`, runs suites and tests backwards, to show that none needs an earlier one.
function reverse(suite) {
  suite.tests.reverse();
  suite.suites.reverse().forEach(reverse);
}

exports.mochaHooks = {
  beforeAll() {
    reverse(this.test.parent);
  },
};
