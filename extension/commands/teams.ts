import { callerEnvironment } from '../../protocol/client';
import { confirm, notify, withProgress } from '../ui/notify';
import type { Run } from './command';
import { askAndSend } from './drafts';
import { pickFolder, pickProvider } from './pickers';
import { offerTrust } from './trust';

const TITLE = 'New Team';

export const newTeam: Run = async (genie, target) => {
  const folder = await pickFolder(genie, target, TITLE);
  if (!folder || !(await offerTrust(genie, folder))) return;
  const box = {
    title: TITLE,
    placeHolder: 'A name, such as auth-fix',
    prompt: 'The team gets a git worktree, the branch team/<name> and a lead.',
    validateInput: (name: string) => (name.trim() ? undefined : 'Type a name.'),
  };
  const created = await askAndSend(TITLE, box, async (typed, requestId) => {
    const name = typed.trim();
    const lead = await pickProvider(`${TITLE}: ${name}`, ['claude', 'codex']);
    if (!lead) return undefined;
    const creation = genie.connection.from(folder.path)('teams/create', {
      requestId,
      name,
      provider: lead.provider,
      env: callerEnvironment(process.env),
    });
    return withProgress('Creating the team…', creation);
  });
  if (!created) return;
  const { team, lead, warnings } = created;
  if (warnings.length > 0) notify('warning', warnings.join(' '));
  if (lead) genie.teamsView.select(lead.id);
  confirm(`Created team ${team.name}.`);
};
