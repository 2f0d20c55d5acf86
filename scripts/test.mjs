// `npm test` runs every check and suite; `--quick` runs types and unit tests, and `--install` the slow installs;
// other arguments go to mocha.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { availableParallelism, constants, setPriority, tmpdir, totalmem } from 'node:os';
import path from 'node:path';
import { setUpTests } from './setup/index.mjs';
import { ensureDependencies } from './setup/packages.mjs';
import { main, readJson, root } from './setup/shell.mjs';
import { ensurePrograms } from './setup/system.mjs';

// A cached lint misses what a changed type means for the files that did not change.
const CHECKS = [['lint', '--', '--no-cache'], ['types'], ['format:check'], ['package']];
// Slowest first, so that no long file starts last.
const SUITES = ['editor', 'e2e', 'integration', 'unit'];
const SLOW_FILES = /\/(soak|fleet|wish-run|wish-trouble|status|resume|mail|budget)\.test\.ts$/;
// More jobs would starve the real programs past genie's own time limits. A job takes up to 1.5 GB.
const JOBS = Math.max(2, Math.min(availableParallelism() + 1, 8, Math.floor(totalmem() / 1.5e9)));

function filesOf(suite) {
  const files = readdirSync(path.join(root, 'test', suite), { recursive: true })
    .filter((name) => name.endsWith('.test.ts'))
    .map((name) => `test/${suite}/${name}`);
  return files.sort().sort((one, other) => SLOW_FILES.test(other) - SLOW_FILES.test(one));
}

/** Runs an npm script. Its report has its output only if it fails. */
async function check(script) {
  const started = Date.now();
  const child = spawn('npm', ['run', '--silent', ...script], {
    cwd: root,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  setPriority(child.pid, constants.priority.PRIORITY_BELOW_NORMAL);
  const output = [];
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => output.push(chunk));
  const [code] = await once(child, 'close');
  const line = `  ${code === 0 ? '✔' : '✖'} ${script[0]} (${Math.round((Date.now() - started) / 1000)}s)`;
  return {
    name: script[0],
    passed: code === 0,
    report: code === 0 ? line : `${line}\n${Buffer.concat(output)}`,
  };
}

/** One at a time, beside the tests, whose idle moments they fill. */
async function runChecks(scripts) {
  const results = [];
  for (const script of scripts) results.push(await check(script));
  return results;
}

async function mocha(args) {
  const folder = mkdtempSync(path.join(tmpdir(), 'genie-totals-'));
  const totals = path.join(folder, 'totals.json');
  const child = spawn(
    path.join(root, 'node_modules/.bin/mocha'),
    ['--reporter', './scripts/test-reporter.cjs', '--forbid-pending', '--fail-zero', '--exit', ...args],
    { cwd: root, stdio: ['ignore', 1, 2], env: { ...process.env, GENIE_TEST_TOTALS: totals } },
  );
  const [status] = await once(child, 'close');
  const { passes, failures } = existsSync(totals) ? readJson(totals) : { passes: 0, failures: 0 };
  rmSync(folder, { recursive: true });
  // A file that does not load fails mocha without failing a test.
  return { passes, failures: status === 0 ? failures : Math.max(failures, 1) };
}

function plan(args) {
  if (args[0] === '--quick') {
    return {
      setUp: ensureDependencies,
      checks: [['types']],
      mochaArgs: [...filesOf('unit'), ...args.slice(1)],
    };
  }
  if (args[0] === '--install') {
    const setUp = () => ensurePrograms('zsh', 'fish').then(setUpTests);
    return { setUp, checks: [], mochaArgs: [...filesOf('install'), ...args.slice(1)] };
  }
  if (args.length > 0) return { setUp: setUpTests, checks: [], mochaArgs: args };
  const parallel = ['--parallel', '--jobs', String(JOBS)];
  return { setUp: setUpTests, checks: CHECKS, mochaArgs: [...parallel, ...SUITES.flatMap(filesOf)] };
}

await main(async () => {
  const { setUp, checks, mochaArgs } = plan(process.argv.slice(2));
  await setUp();
  const [results, { passes, failures }] = await Promise.all([runChecks(checks), mocha(mochaArgs)]);
  for (const { report } of results) console.log(report);
  const failedChecks = results.filter(({ passed }) => !passed).map(({ name }) => name);
  if (failedChecks.length > 0) console.log(`Failed beside the tests: ${failedChecks.join(', ')}`);
  const failed = failures + failedChecks.length;
  console.log(`${passes} passed, ${failed} failed`);
  process.exitCode = failed === 0 ? 0 : 1;
});
