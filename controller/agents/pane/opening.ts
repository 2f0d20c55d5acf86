import path from 'node:path';
import type { GeniePaths } from '../../../protocol/paths';
import type { SettingsReader } from '../../config/settings/reader';
import type { Agent } from '../../entities/agent';
import type { Surroundings } from '../../providers/limits';
import { programOf, providerOf } from '../../providers/providers';
import type { LaunchFiles } from '../../state/agents/launch-files';
import type { LockedAgent } from '../../state/agents/registry';
import { attachmentsOf } from '../../state/messages/attachments';
import type { Environment } from '../../support/programs';
import type { Tmux } from '../../tmux/tmux';
import type { Placement } from '../../tmux/types';
import type { Launch, Started } from '../driver/driver';
import { bridgePlacesOf } from './bridge-places';
import { hookCommandOf } from './hook-command';
import { tagOf } from './tags';

export interface OpeningDependencies {
  paths: GeniePaths;
  files: LaunchFiles;
  tmux: Tmux;
  settings: SettingsReader;
}

/** The program that would run in such an agent's pane. Throws if it, or tmux, is missing. */
export async function programFor(
  { tmux, settings }: OpeningDependencies,
  agent: Pick<Agent, 'provider' | 'workspace'>,
  env: Environment,
): Promise<string> {
  await tmux.require(env.PATH);
  return programOf(providerOf(agent.provider), settings.forWorkspace(agent.workspace).settings, env);
}

export async function surroundingsOf(deps: OpeningDependencies, agent: Agent): Promise<Surroundings> {
  const { cwd, workspace, options } = agent;
  const env = deps.files.environmentOf(agent);
  return { program: await programFor(deps, agent, env), cwd, workspace, env, extraArgs: options.extraArgs };
}

export async function openPane(
  deps: OpeningDependencies,
  agent: LockedAgent,
  launch: Launch,
  { resumes }: { resumes: boolean },
): Promise<Started> {
  const { paths, files, tmux, settings } = deps;
  const surroundings = await surroundingsOf(deps, agent);
  const plan = await providerOf(agent.provider).planLaunch({
    ...launch,
    agent,
    surroundings,
    resumes,
    folder: files.folderOf(agent),
    attachments: attachmentsOf(paths, agent.id),
    hookCommand: hookCommandOf(paths, agent),
    bridge: bridgePlacesOf(paths, settings.forWorkspace(agent.workspace).settings, agent),
    genie: path.join(paths.bin, 'genie'),
    trusted: settings.trust(agent.workspace).state === 'trusted',
  });
  const argv = files.write(agent, plan.files, { ...launch.env, ...plan.env }, [
    plan.program ?? surroundings.program,
    ...plan.args,
  ]);
  const pane = await tmux.open({ tag: tagOf(agent), argv, cwd: agent.cwd, placement: placementOf(agent) });
  return { pane: pane.id, pid: pane.pid, session: plan.session };
}

function placementOf({ workspace, team, name, options }: Agent): Placement {
  const ownWindow = options.newWindow ?? false;
  return {
    workspace,
    session: options.session,
    window: options.window ?? (ownWindow ? name : (team ?? 'genie')),
    ownWindow,
    layout: options.layout ?? 'mosaic',
    title: name,
    color: options.color,
  };
}
