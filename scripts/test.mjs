// `npm test` runs the static checks and the core of the tests, and `--full` all of them. `--quick` runs types and
// unit tests, and `--install` the slow installs. With `--newest`, any of them runs on the providers' newest releases.
// Other arguments go to mocha.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { availableParallelism, tmpdir, totalmem } from 'node:os';
import path from 'node:path';
import { setUpTests } from './setup/index.mjs';
import { installNewestProviders } from './setup/newest-providers.mjs';
import { ensureDependencies } from './setup/packages.mjs';
import { sandboxObstacle } from './setup/sandbox.mjs';
import { main, note, readJson, root } from './setup/shell.mjs';
import { ensurePrograms } from './setup/system.mjs';

// A cached lint misses what a changed type means for the files that did not change.
const CHECKS = [['lint', '--', '--no-cache'], ['types'], ['format:check'], ['package']];
// On the real programs: a wish to its pull request, mail and approvals on each provider, and the installed editor.
// Their tests that are marked @full are left out.
const CORE = [
  'editor/wish',
  'e2e/wish-run',
  'e2e/mail',
  'e2e/approvals',
  'e2e/providers',
  'e2e/acp-bridge',
  'e2e/acp-settings',
].map((name) => `test/${name}.test.ts`);
// They start first, so that no long file starts last.
const SLOW_FILES =
  /\/(soak|fleet|lived-in-\w+|sandbox-\w+|wish-\w+|providers(-life)?|status|resume|mail|budget|data)\.test\.ts$/;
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

/** The first takes longest, so the others take turns beside it. */
async function runChecks([first, ...others]) {
  const slowest = first && check(first);
  const results = [];
  for (const script of others) results.push(await check(script));
  return slowest ? [await slowest, ...results] : results;
}

async function mocha(args, { maySkip }) {
  const folder = mkdtempSync(path.join(tmpdir(), 'genie-totals-'));
  const totals = path.join(folder, 'totals.json');
  const strictly = ['--fail-zero', ...(maySkip ? [] : ['--forbid-pending'])];
  const child = spawn(
    path.join(root, 'node_modules/.bin/mocha'),
    ['--reporter', './scripts/test-reporter.cjs', ...strictly, '--exit', ...args],
    { cwd: root, stdio: ['ignore', 1, 2], env: { ...process.env, GENIE_TEST_TOTALS: totals } },
  );
  const [status] = await once(child, 'close');
  const { passes = 0, failures = 0, skipped = [] } = existsSync(totals) ? readJson(totals) : {};
  rmSync(folder, { recursive: true });
  // A file that does not load fails mocha without failing a test.
  return { passes, skipped, failures: status === 0 ? failures : Math.max(failures, 1) };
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
  const isFull = args[0] === '--full';
  if (args.length > 0 && !isFull) return { setUp: setUpTests, checks: [], mochaArgs: args };
  const real = isFull ? ['editor', 'e2e'].flatMap(filesOf) : CORE;
  const filter = isFull ? args.slice(1) : ['--fgrep', '@full', '--invert'];
  const files = [...real, ...['integration', 'simulation', 'unit'].flatMap(filesOf)];
  const mochaArgs = ['--parallel', '--jobs', String(JOBS), ...files, ...filter];
  return { setUp: setUpTests, checks: CHECKS, mochaArgs };
}

await main(async () => {
  const args = process.argv.slice(2);
  const { setUp, checks, mochaArgs } = plan(args.filter((arg) => arg !== '--newest'));
  await setUp();
  const newest = args.includes('--newest') ? installNewestProviders() : null;
  if (newest) {
    process.env.GENIE_TEST_PROVIDERS = newest.bin;
    note(`Running on ${newest.versions}`);
  }
  if (checks.length > 0) note(`Running ${checks.map(([name]) => name).join(', ')}...`);
  // Beside the tests, they would starve programs that have time limits.
  const results = await runChecks(checks);
  // The tests take long, and nobody should wait for them to learn of this.
  for (const { passed, report } of results) if (!passed) console.log(report);
  const obstacle = sandboxObstacle();
  const { passes, failures, skipped } = await mocha(mochaArgs, { maySkip: obstacle !== null });
  if (obstacle !== null) console.log(`No sandbox can start here (${obstacle}), so wishes ran without one.`);
  for (const title of skipped) console.log(`  Not run: ${title}`);
  for (const { report } of results) console.log(report);
  const failedChecks = results.filter(({ passed }) => !passed).map(({ name }) => name);
  if (failedChecks.length > 0) console.log(`Failed beside the tests: ${failedChecks.join(', ')}`);
  if (newest) console.log(`Ran on ${newest.versions}`);
  const failed = failures + failedChecks.length;
  console.log(`${passes} passed, ${failed} failed`);
  process.exitCode = failed === 0 ? 0 : 1;
});
