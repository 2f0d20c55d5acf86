import { AGENT_PROVIDERS } from '../../protocol/agents';
import { callerEnvironment } from '../../protocol/client';
import { confirm, warnOf, withProgress } from '../ui/notify';
import type { Run } from './command';
import { askAndSend, required } from './drafts';
import { baseOption } from './options';
import { pickFolder } from './pick-folder';
import { pickProvider } from './pick-program';
import { offerTrust } from './trust';

const TITLE = 'New Team';

export const newTeam: Run = async (genie, target) => {
  const folder = await pickFolder(genie, target, TITLE);
  if (!folder || !(await offerTrust(genie, folder))) return;
  const box = {
    title: TITLE,
    placeHolder: 'A name, such as auth-fix',
    prompt: 'The team gets a git worktree, the branch team/<name> and a lead.',
    validateInput: required('Type a name.'),
  };
  const created = await askAndSend(TITLE, box, async (typed, requestId) => {
    const name = typed.trim();
    const chosen: { base?: string } = {};
    const lead = await pickProvider(`${TITLE}: ${name}`, AGENT_PROVIDERS, () => [baseOption(chosen)]);
    if (!lead) return undefined;
    const creation = genie.connection.from(folder.path)('teams/create', {
      requestId,
      name,
      base: chosen.base,
      provider: lead.provider,
      env: callerEnvironment(process.env),
    });
    return withProgress('Creating the team…', creation);
  });
  if (!created) return;
  const { team, lead, warnings } = created;
  warnOf(warnings);
  if (lead) genie.teamsView.select(lead.id);
  confirm(`Created team ${team.name}.`);
};
