// Finds the programs that git's settings have it run.
import { shellQuote } from '../../../protocol/text';
import type { GitConfig } from './config';

/** Each is a shell command, which git runs in the worktree. */
const DRIVER =
  /^(filter\..+\.(clean|smudge|process)|merge\..+\.driver|diff\..+\.(textconv|command)|diff\.external|hook\..+\.command)$/;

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
