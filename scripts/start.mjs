// `npm start` runs the demo; `npm start -- <args>` runs that genie command for real.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { constants } from 'node:os';
import path from 'node:path';
import { setUpDemo, setUpProduct, setUpSandbox } from './setup/index.mjs';
import { main, root } from './setup/shell.mjs';

/** Agents inherit this, and what npm added would point their own npm and tools at this project. */
function callersEnvironment() {
  const own = Object.entries(process.env).filter(([name]) => !/^(npm_|INIT_CWD$)/.test(name));
  const folders = (process.env.PATH ?? '').split(path.delimiter);
  // npm puts its folders in front, and this one last among them.
  const callersFirst = folders.findIndex((folder) => folder.endsWith('node-gyp-bin')) + 1;
  return { ...Object.fromEntries(own), PATH: folders.slice(callersFirst).join(path.delimiter) };
}

async function runGenie(args) {
  if (args.some((arg) => /^(doctor$|--wish|--sandbox$)/.test(arg))) await setUpSandbox();
  await setUpProduct();
  const cwd = process.env.INIT_CWD ?? process.cwd();
  const env = { ...callersEnvironment(), PWD: cwd };
  const genie = spawn(process.execPath, [path.join(root, 'dist/cli.js'), ...args], {
    cwd,
    env,
    stdio: 'inherit',
  });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => genie.kill(signal));
  const [code, signal] = await once(genie, 'exit');
  process.exitCode = code ?? 128 + constants.signals[signal];
}

async function runDemo() {
  await setUpDemo();
  const require = createRequire(import.meta.url);
  require('tsx/cjs');
  await require('./demo/main.ts').runDemo();
}

const args = process.argv.slice(2);
await main(() => (args.length > 0 ? runGenie(args) : runDemo()));
