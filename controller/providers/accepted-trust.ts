// Providers save an accepted trust dialog in the user's own file. Genie notes those that it accepts, to take them back.
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { AGENT_PROVIDERS } from '../../protocol/agents';
import { GenieError, messageOf } from '../../protocol/errors';
import type { GeniePaths } from '../../protocol/paths';
import type { Agent } from '../entities/agent';
import { readJson, replaceJsonIfChanged } from '../support/files';
import type { Environment } from '../support/programs';
import { checkoutTop } from '../system/git/checkouts';
import { workspaceOf } from '../system/git/workspace';
import { providerOf } from './providers';

const acceptanceSchema = z.object({
  /** The one that genie trusts. */
  workspace: z.string(),
  provider: z.enum(AGENT_PROVIDERS),
  file: z.string(),
  /** The one that the provider was asked about. */
  folder: z.string(),
});
type Acceptance = z.output<typeof acceptanceSchema>;

function recordOf(paths: GeniePaths): string {
  return path.join(paths.controller, 'accepted-trust.json');
}

function acceptances(paths: GeniePaths): Acceptance[] {
  return z.array(acceptanceSchema).safeParse(readJson(recordOf(paths))).data ?? [];
}

/** Call it before the key that accepts. Trust that is there already is the user's own, and is not noted. */
export async function noteAcceptance(paths: GeniePaths, agent: Agent, env: Environment): Promise<void> {
  const provider = AGENT_PROVIDERS.find((name) => name === agent.provider);
  const saved = providerOf(agent.provider).savedTrust;
  if (!provider || !saved) return;
  const file = saved.fileOf(agent.cwd, env);
  // Trust is saved for the main checkout or, where a bare repository has none, for the worktree.
  const folders = new Set([await workspaceOf(agent.cwd), checkoutTop(agent.cwd) ?? agent.cwd]);
  const known = acceptances(paths);
  const added = [...folders]
    .filter((folder) => !saved.trusts(file, folder))
    .map((folder) => ({ workspace: agent.workspace, provider, file, folder }))
    .filter((acceptance) => !known.some((one) => isDeepStrictEqual(one, acceptance)));
  replaceJsonIfChanged(recordOf(paths), [...known, ...added]);
}

/** One that can't be taken back stays noted, for the next try. */
export async function withdrawAcceptances(paths: GeniePaths, workspace: string): Promise<void> {
  const problems = [];
  for (const acceptance of acceptances(paths).filter((one) => one.workspace === workspace)) {
    const { provider, file, folder } = acceptance;
    try {
      await providerOf(provider).savedTrust?.remove(file, folder);
      const others = acceptances(paths).filter((one) => !isDeepStrictEqual(one, acceptance));
      replaceJsonIfChanged(recordOf(paths), others);
    } catch (error) {
      problems.push(
        `${providerOf(provider).label} may still trust ${folder} in ${file}: ${messageOf(error)}`,
      );
    }
  }
  if (problems.length === 0) return;
  throw new GenieError(
    'invalid_state',
    `Genie no longer trusts ${workspace}, but ${problems.join('\n')}\nCorrect that, and run 'genie trust --revoke' again.`,
  );
}
