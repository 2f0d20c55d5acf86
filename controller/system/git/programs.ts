// Finds the programs that git's settings have it run.
import { shellQuote } from '../../../protocol/text';
import type { Git } from './run';

export type GitConfig = Map<string, string>;

/** Each is a shell command, which git runs in the worktree. */
const DRIVER =
  /^(filter\..+\.(clean|smudge|process)|merge\..+\.driver|diff\..+\.(textconv|command)|diff\.external|hook\..+\.command)$/;

/** The settings in force, and the files that they came from. */
export async function readConfig(git: Git): Promise<{ config: GitConfig; files: string[] }> {
  const fields = await git.list(['config', '--list', '--show-origin', '-z']);
  const config: GitConfig = new Map();
  const files = new Set<string>();
  for (let at = 0; at < fields.length; at += 2) {
    const [origin = '', entry = ''] = fields.slice(at, at + 2);
    const [key = '', ...lines] = entry.split('\n');
    config.set(key, lines.join('\n'));
    if (origin.startsWith('file:')) files.add(origin.slice('file:'.length));
  }
  return { config, files: [...files] };
}

export function driversIn(config: GitConfig): [key: string, command: string][] {
  return [...config].filter(([key, command]) => DRIVER.test(key) && command !== '');
}

/** The driver's command, changed so that it runs through the program `wrapper`. */
export function wrappedDriver(key: string, command: string, wrapper: string): string {
  const through = (script: string): string => `${shellQuote(wrapper)} /bin/sh -c ${shellQuote(script)} sh`;
  if (key.endsWith('.process')) return through(command);
  if (!/^(filter|merge)\./.test(key)) return through(`${command} "$@"`);
  // Git puts file names in for the placeholders. They are passed on as arguments, since in the script they would end its quotes.
  const placeholders: string[] = [];
  const pattern = key.startsWith('filter.') ? /%[%f]|[\\$`"]/g : /%[%OABLPSXY]|[\\$`"]/g;
  const text = command.replace(pattern, (found) => {
    if (!found.startsWith('%')) return `\\${found}`;
    if (found === '%%') return '%';
    const argument = `\${${placeholders.push(found)}}`;
    // Git quotes all but the names that it makes up itself.
    return /[OABL]/.test(found) ? argument : `\\"\\${argument}\\"`;
  });
  return [through(`eval "${text}"`).replaceAll('%', '%%'), ...placeholders].join(' ');
}

/** The variables of a command, with settings that override every file's. Git hands them on to the gits that it starts. */
export function withConfig(env: NodeJS.ProcessEnv, settings: [string, string][]): NodeJS.ProcessEnv {
  const added = settings.map(([key, value]) => `'${`${key}=${value}`.replaceAll("'", String.raw`'\''`)}'`);
  return { ...env, GIT_CONFIG_PARAMETERS: [env.GIT_CONFIG_PARAMETERS, ...added].filter(Boolean).join(' ') };
}
