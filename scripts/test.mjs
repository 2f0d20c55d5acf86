// `npm test` runs every check and suite; `--quick` runs types and unit tests; other arguments go to mocha.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import path from 'node:path';
import { setUpTests } from './setup/index.mjs';
import { ensureDependencies } from './setup/packages.mjs';
import { main, readJson, root } from './setup/shell.mjs';

// A cached lint misses what a changed type means for the files that did not change.
const CHECKS = [['lint', '--', '--no-cache'], ['types'], ['format:check'], ['package']];
// Slowest first, so that no long file starts last.
const SUITES = ['editor', 'e2e', 'integration', 'unit'];
// The tests mostly wait for other programs, so one job more than there are cores still pays.
const JOBS = Math.min(availableParallelism() + 1, 6);

const filesOf = (suite) => `test/${suite}/**/*.test.ts`;

/** Runs an npm script, and shows its output only if it fails. */
async function check(script) {
  const started = Date.now();
  const child = spawn('npm', ['run', '--silent', ...script], {
    cwd: root,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const output = [];
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => output.push(chunk));
  const [code] = await once(child, 'close');
  console.log(`  ${code === 0 ? '✔' : '✖'} ${script[0]} (${Math.round((Date.now() - started) / 1000)}s)`);
  if (code !== 0) console.log(Buffer.concat(output).toString());
  return code === 0;
}

function mocha(args) {
  const folder = mkdtempSync(path.join(tmpdir(), 'genie-totals-'));
  const totals = path.join(folder, 'totals.json');
  const { status } = spawnSync(
    path.join(root, 'node_modules/.bin/mocha'),
    ['--reporter', './scripts/test-reporter.cjs', '--forbid-pending', '--fail-zero', '--exit', ...args],
    { cwd: root, stdio: ['ignore', 1, 2], env: { ...process.env, GENIE_TEST_TOTALS: totals } },
  );
  const { passes, failures } = existsSync(totals) ? readJson(totals) : { passes: 0, failures: 0 };
  rmSync(folder, { recursive: true });
  // A file that does not load fails mocha without failing a test.
  return { passes, failures: status === 0 ? failures : Math.max(failures, 1) };
}

function plan(args) {
  if (args[0] === '--quick') {
    return { setUp: ensureDependencies, checks: [['types']], mochaArgs: [filesOf('unit'), ...args.slice(1)] };
  }
  if (args.length > 0) return { setUp: setUpTests, checks: [], mochaArgs: args };
  const parallel = ['--parallel', '--jobs', String(JOBS)];
  return { setUp: setUpTests, checks: CHECKS, mochaArgs: [...parallel, ...SUITES.map(filesOf)] };
}

await main(async () => {
  const { setUp, checks, mochaArgs } = plan(process.argv.slice(2));
  await setUp();
  const results = await Promise.all(checks.map(check));
  const failedChecks = checks.filter((_, index) => !results[index]).map(([name]) => name);
  const { passes, failures } = mocha(mochaArgs);
  if (failedChecks.length > 0) console.log(`Failed before the tests: ${failedChecks.join(', ')}`);
  const failed = failures + failedChecks.length;
  console.log(`${passes} passed, ${failed} failed`);
  process.exitCode = failed === 0 ? 0 : 1;
});
