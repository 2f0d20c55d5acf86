import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { namesIn } from '../../support/folders';

const FRONT_MATTER = /^\ufeff?\s*---[^]*?\n---/;
/** The key, with the lines that are indented under it. */
const HOOKS_ENTRY = /^["']?hooks["']?[ \t]*:.*\r?\n(?:(?:[ \t#].*)?\r?\n)*/m;

/** The skills, commands and subagents in a plugin or a `.claude` folder that declare hooks, each with its text without them. */
export async function filesWithHooks(folder: string): Promise<{ name: string; withoutHooks: string }[]> {
  const names = ['skills', 'commands', 'agents'].flatMap((kind) =>
    namesIn(path.join(folder, kind), { recursive: true }).map((name) => path.join(kind, name)),
  );
  const found = [];
  for (const name of ['SKILL.md', ...names.filter((one) => one.endsWith('.md'))]) {
    const text = await readFile(path.join(folder, name), 'utf8').catch(() => '');
    const withoutHooks = text.replace(FRONT_MATTER, (frontMatter) => frontMatter.replace(HOOKS_ENTRY, ''));
    if (withoutHooks !== text) found.push({ name, withoutHooks });
  }
  return found;
}
