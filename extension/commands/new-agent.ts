import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { PROVIDER_NAMES, type ProviderName } from '../../protocol/agents';
import { callerEnvironment } from '../../protocol/client';
import type { Params } from '../../protocol/methods';
import type { SpawnResult } from '../../protocol/methods/agents';
import type { RoleView } from '../../protocol/methods/roles';
import type { Genie } from '../genie';
import type { Folder, Model } from '../model/model';
import { notify, withProgress } from '../ui/notify';
import { TeamNode } from '../views/nodes/team-node';
import { withoutIcons } from '../wording/inert';
import type { Run } from './command';
import { askAndSend } from './drafts';
import { followDelivery } from './messages';
import { pickHost, type HostChoice } from './pick-host';
import { pickFolder, pickProvider, pickTeam } from './pickers';
import { offerTrust } from './trust';

const TITLE = 'New Agent';

/** Neither: in the folder itself. */
interface Place {
  team?: string;
  worktree?: boolean;
  host?: string;
}

export const newAgent: Run = async (genie, target) => {
  const folder = await pickFolder(genie, target, TITLE);
  if (!folder || !(await offerTrust(genie, folder))) return;
  const request = genie.connection.from(folder.path);
  const who = await pickWho(TITLE, await request('roles/list', {}), PROVIDER_NAMES);
  if (!who) return;
  const title = `${TITLE}: ${who.name}`;
  const place =
    target instanceof TeamNode
      ? { team: target.team.name }
      : await pickHost(request, title).then((host) => host && pickPlace(genie.model, folder, host, title));
  if (!place) return;
  const { team, worktree, host } = place;
  await start(genie, TITLE, who, (params) =>
    request('agents/spawn', { ...params, ...who, team, worktree, host }),
  );
};

export const hire: Run = async (genie, target) => {
  const team = await pickTeam(genie, target, 'Hire');
  const folder = genie.model.folders.find(({ workspace }) => workspace === team?.workspace);
  if (!team || !folder || !(await offerTrust(genie, folder))) return;
  const request = genie.connection.from(folder.path);
  const title = `Hire for ${team.name}`;
  const who = await pickWho(title, await request('roles/list', {}), ['claude', 'codex']);
  if (!who) return;
  const provider = who.provider === 'shell' ? undefined : who.provider;
  await start(genie, title, who, (params) =>
    request('teams/hire', { ...params, role: who.name, provider, team: team.name }),
  );
};

interface Who {
  name: string;
  provider: ProviderName | undefined;
}

async function pickWho(
  title: string,
  roles: RoleView[],
  programs: readonly ProviderName[],
): Promise<Who | undefined> {
  const name = await pickName(title, roles);
  if (!name) return undefined;
  const provider = roles.find((role) => role.name === name)?.provider;
  const program = provider ? { provider } : await pickProvider(`${title}: ${name}`, programs);
  return program && { name, provider: program.provider };
}

/** Asks for the first prompt, has `launch` start the agent, and leads to it. */
async function start(
  genie: Genie,
  title: string,
  { name, provider }: Who,
  launch: (params: Pick<Params<'agents/spawn'>, 'requestId' | 'prompt' | 'env'>) => Promise<SpawnResult>,
): Promise<void> {
  const spawn = (prompt: string, requestId: string): Promise<SpawnResult> =>
    withProgress(
      `Starting ${name}…`,
      launch({
        requestId,
        prompt: prompt.trim() ? prompt : undefined,
        env: callerEnvironment(process.env),
      }),
    );
  const box = {
    title: `${title}: ${name}`,
    placeHolder: `What should ${name} do?`,
    prompt: 'Leave this empty to talk to it in its terminal.',
  };
  const result = await (provider === 'shell' ? spawn('', randomUUID()) : askAndSend(title, box, spawn));
  if (!result) return;

  const { agent, message, warnings } = result;
  for (const warning of warnings) genie.log.warn(warning);
  if (warnings.length > 0) notify('info', warnings.join(' '));
  genie.teamsView.select(agent.id);
  if (message) followDelivery(genie, agent, message);
  else if (!agent.remote) await genie.terminals.show(genie.model.agent(agent.id) ?? agent);
}

/** A role from the list, or whatever was typed. */
function pickName(title: string, roles: RoleView[]): Promise<string | undefined> {
  const known = roles.map(({ name, description, problem }) => ({
    name,
    label: name,
    description: withoutIcons(problem ?? description),
  }));
  const picker = vscode.window.createQuickPick<vscode.QuickPickItem & { name: string }>();
  picker.title = title;
  picker.placeholder = 'Select a role, or type any name for an agent without one';
  picker.items = known;
  picker.onDidChangeValue((value) => {
    const name = value.trim();
    const isNew = name !== '' && !roles.some((role) => role.name.toLowerCase() === name.toLowerCase());
    // No label to match, so that it sorts after the roles that do.
    const plain = {
      name,
      label: '$(add) Agent without a role',
      description: withoutIcons(name),
      alwaysShow: true,
    };
    picker.items = isNew ? [...known, plain] : known;
  });
  return new Promise<string | undefined>((resolve) => {
    picker.onDidAccept(() => resolve(picker.selectedItems[0]?.name));
    picker.onDidHide(() => resolve(undefined));
    picker.show();
  }).finally(() => picker.dispose());
}

/** Outside git there is no choice. */
async function pickPlace(
  model: Model,
  folder: Folder,
  host: HostChoice,
  title: string,
): Promise<Place | undefined> {
  if (![folder.workspace, folder.path].some((root) => existsSync(path.join(root, '.git')))) return {};
  const teams = model.teams
    .filter((team) => team.workspace === folder.workspace && (team.remote && team.host) === host.name)
    .sort((one, other) => Number(other.worktree === folder.path) - Number(one.worktree === folder.path));
  const items: (vscode.QuickPickItem & Place)[] = [
    {
      worktree: true,
      label: '$(git-branch) Its own worktree',
      description: 'on a new branch, apart from your files',
    },
    {
      label: host.name ? '$(folder) Its checkout' : '$(folder) This folder',
      description: withoutIcons(host.checkout ?? folder.path),
    },
    ...teams.map(({ name, branch }) => ({
      team: name,
      label: `$(organization) ${name}`,
      description: withoutIcons(branch),
    })),
  ];
  const place = await vscode.window.showQuickPick(items, { title, placeHolder: 'Select where it works' });
  return place && { ...place, host: host.name };
}
