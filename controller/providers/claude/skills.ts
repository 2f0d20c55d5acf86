import { existsSync } from 'node:fs';
import path from 'node:path';
import type { Skill } from '../../config/roles/skills';
import type { LaunchRequest } from '../provider';
import { configFolder } from './status-file';

/**
 * The plugin's files for the skills that Claude Code would not find by itself. Their front matter is
 * written anew: `allowed-tools` and `hooks` would widen permissions and run commands without trust.
 * `name` makes `/council` work besides `/genie:council`. Only --add-dir would win against a command of
 * Claude Code's own, and that flag opens a trust dialog.
 */
export function skillFiles({ agent, env, skills }: LaunchRequest): Record<string, string> {
  const ownFolders = [path.join(agent.cwd, '.claude'), configFolder(agent, env)];
  const checkouts = [agent.workspace, ...(agent.options.checkouts ?? [])];
  const ofRepository = checkouts.map((checkout) => path.join(checkout, '.claude'));
  const isFoundAnyway = ({ name, folder }: Skill): boolean =>
    folder !== null &&
    [...ofRepository, ...ownFolders].includes(path.dirname(path.dirname(folder))) &&
    ownFolders.some((own) => existsSync(path.join(own, 'skills', name, 'SKILL.md')));
  return Object.fromEntries(
    skills
      .filter((skill) => !isFoundAnyway(skill))
      .map(({ name, description, isManual, text }) => [
        `plugin/skills/${name}/SKILL.md`,
        `---\nname: ${JSON.stringify(name)}\ndescription: ${JSON.stringify(description)}\ndisable-model-invocation: ${String(isManual)}\n---\n\n${text}\n`,
      ]),
  );
}
