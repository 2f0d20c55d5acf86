import path from 'node:path/posix';
import { scriptsOf } from './parts';
import { callOf, commandsOf, parseScript } from './syntax';
import type { Tree } from './trees';

/** Test runners that run only the files that they are given. */
const RUNNER =
  /^(node|tsx|ts-node|bun|deno|python[\d.]*|pytest|jest|vitest|mocha|ava|tap|ruby|rspec|php|phpunit|bats|(ba)?sh)$/;
const PLAIN_SCRIPT = /^(node --test|jest|vitest( run)?|mocha|ava|tap)( -\S+)*$/;
const RUNS_NOTHING = /^(cd|set|export|echo|printf|exit|true|test|\[|[ef]?grep|tail|head|cat|tee|)$/;

/** Whether the check runs some of these tests by name, and nothing else. False when in doubt. */
export async function runsOnly(check: string, tests: string[], tree: Tree): Promise<boolean> {
  const script = parseScript(check);
  if (typeof script === 'string') return false;
  let [folder, hasRun] = ['.', false];
  for (const call of commandsOf(script).map(callOf)) {
    if (call.program === 'cd') folder = path.join(folder, call.words[1] ?? '');
    if (RUNS_NOTHING.test(call.program)) continue;
    const manifest = await tree.text(path.join(folder, 'package.json'));
    const [, name = ''] = /^(?:npm|pnpm|yarn) (?:run )?(\S+)/.exec(call.words.join(' ')) ?? [];
    const body = PLAIN_SCRIPT.exec(new Map(scriptsOf(manifest)).get(name) ?? '')?.[0];
    const runner = body?.split(' ')[0] ?? call.program;
    const words = call.words.slice(body === undefined ? 0 : call.words.indexOf(name) + 1);
    const paths = words.map((word) => path.join(folder, word.replace(/::.*|\/$/, '')));
    const isOther = (file: string): boolean =>
      !tests.includes(file) &&
      (/^\.$|[*$]/.test(file) || tree.files.some((one) => one === file || one.startsWith(`${file}/`)));
    if (!RUNNER.test(runner) && !tests.includes(paths[0] ?? '')) return false;
    if (!paths.some((file) => tests.includes(file)) || paths.some(isOther)) return false;
    if (runner === 'mocha' && (await hasMochaSpec(tree, manifest))) return false;
    hasRun = true;
  }
  return hasRun;
}

/** Mocha adds the files of its settings to those that it is given. */
async function hasMochaSpec(tree: Tree, manifest: string): Promise<boolean> {
  const settings = tree.files.filter((file) => path.basename(file).startsWith('.mocharc'));
  const texts = await Promise.all(settings.map((file) => tree.text(file)));
  return [manifest, ...texts].some((text) => /\bspec["']?\s*:/.test(text));
}
