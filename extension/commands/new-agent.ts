import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import { PROVIDER_NAMES } from '../../protocol/agents';
import { callerEnvironment } from '../../protocol/client';
import type { SpawnResult } from '../../protocol/methods/agents';
import type { RoleView } from '../../protocol/methods/roles';
import type { Folder, Model } from '../model/model';
import { notify, withProgress } from '../ui/notify';
import { TeamNode } from '../views/nodes/team-node';
import { withoutIcons } from '../wording/inert';
import type { Run } from './command';
import { askAndSend } from './drafts';
import { followDelivery } from './messages';
import { pickFolder, pickProvider } from './pickers';
import { offerTrust } from './trust';

const TITLE = 'New Agent';

export const newAgent: Run = async (genie, target) => {
  const folder = await pickFolder(genie, target, TITLE);
  if (!folder || !(await offerTrust(genie, folder))) return;
  const request = genie.connection.from(folder.path);
  const roles = await request('roles/list', {});
  const name = await pickName(roles);
  if (!name) return;
  const title = `${TITLE}: ${name}`;
  const provider = roles.find((role) => role.name === name)?.provider;
  const program = provider ? { provider } : await pickProvider(title, PROVIDER_NAMES);
  if (!program) return;
  const place =
    target instanceof TeamNode ? { team: target.team.name } : await pickTeam(genie.model, folder, title);
  if (!place) return;

  const spawn = (prompt: string): Promise<SpawnResult> =>
    withProgress(
      `Starting ${name}…`,
      request('agents/spawn', {
        requestId: randomUUID(),
        name,
        provider: program.provider,
        team: place.team,
        prompt: prompt.trim() ? prompt : undefined,
        env: callerEnvironment(process.env),
      }),
    );
  const box = {
    title,
    placeHolder: `What should ${name} do?`,
    prompt: 'Leave this empty to talk to it in its terminal.',
  };
  const result = await (program.provider === 'shell' ? spawn('') : askAndSend(TITLE, box, spawn));
  if (!result) return;

  const { agent, message, warnings } = result;
  for (const warning of warnings) genie.log.warn(warning);
  if (warnings.length > 0) notify('info', warnings.join(' '));
  genie.teamsView.select(agent.id);
  if (message) followDelivery(genie, agent, message);
  else await genie.terminals.show(genie.model.agent(agent.id) ?? agent);
};

/** A role from the list, or whatever was typed. */
function pickName(roles: RoleView[]): Promise<string | undefined> {
  const known = roles.map(({ name, description, problem }) => ({
    name,
    label: name,
    description: withoutIcons(problem ?? description),
  }));
  const picker = vscode.window.createQuickPick<vscode.QuickPickItem & { name: string }>();
  picker.title = TITLE;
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

async function pickTeam(model: Model, folder: Folder, title: string): Promise<{ team?: string } | undefined> {
  const teams = model.teams.filter(({ workspace }) => workspace === folder.workspace);
  if (teams.length === 0) return {};
  const items = [
    { label: '$(folder) No team', description: withoutIcons(folder.path), isHere: false },
    ...teams.map(({ name, branch, worktree }) => ({
      team: name,
      label: `$(organization) ${name}`,
      description: withoutIcons(branch),
      isHere: worktree === folder.path,
    })),
  ].sort((one, other) => Number(other.isHere) - Number(one.isHere));
  return vscode.window.showQuickPick<vscode.QuickPickItem & { team?: string }>(items, {
    title,
    placeHolder: 'Select where it works',
  });
}
