import * as vscode from 'vscode';
import { plural, revealed } from '../../protocol/text';
import { confirm, notify } from '../ui/notify';
import { withoutIcons } from '../wording/inert';
import type { Run } from './command';
import { pickFolder } from './pick-folder';

const TITLE = 'Lift Deny Rules';

export const liftRules: Run = async (genie, target) => {
  const folder = await pickFolder(genie, target, TITLE);
  if (!folder) return;
  const request = genie.connection.from(folder.path);
  const kept = await request('rules/kept', {});
  if (kept.length === 0) {
    notify('info', 'No deny rule is kept. To lift one, first take it out of its file.');
    return;
  }
  const items = kept.map(({ rule, agents, teams }) => ({
    rule,
    label: withoutIcons(revealed(rule)),
    description: [...agents, ...teams.map((team) => `team ${team}`)].join(', '),
  }));
  const picked = await vscode.window.showQuickPick(items, {
    title: TITLE,
    placeHolder: 'These rules still hold without their files. Select those to lift',
    canPickMany: true,
    ignoreFocusOut: true,
  });
  if (!picked?.length) return;
  const { lifted } = await request('rules/lift', { rules: picked.map(({ rule }) => rule) });
  confirm(`Lifted ${plural(lifted.length, 'deny rule')}.`);
};

export const removeRules: Run = async (genie, target) => {
  const title = 'Remove Allow Rules';
  const folder = await pickFolder(genie, target, title);
  if (!folder) return;
  const request = genie.connection.from(folder.path);
  const allowed = await request('rules/allowed', {});
  if (allowed.length === 0) {
    notify('info', 'Your settings have no allow rule for this repository.');
    return;
  }
  const items = allowed.map(({ rule, repository }) => ({
    rule,
    label: withoutIcons(revealed(rule)),
    description: repository === null ? 'every repository' : 'this repository',
  }));
  const picked = await vscode.window.showQuickPick(items, {
    title,
    placeHolder: 'These rules of yours answer for you here. Select those to remove',
    canPickMany: true,
    ignoreFocusOut: true,
  });
  if (!picked?.length) return;
  const { removed } = await request('rules/remove', { rules: picked.map(({ rule }) => rule) });
  confirm(`Removed ${plural(removed.length, 'allow rule')}.`);
};
