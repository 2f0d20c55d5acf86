import { callerEnvironment } from '../../protocol/client';
import { confirm, warnOf, withProgress } from '../ui/notify';
import type { Run } from './command';
import { KeptChoices } from './choices';
import { askAndSend } from './drafts';
import { nameCheck } from './names';
import { baseOption } from './options';
import { pickFolder } from './pick-folder';
import { modelOption, permissionsOption, type AgentOptions } from './pick-program';
import { pickProvider } from './pick-provider';
import { offerTrust } from './trust';

const TITLE = 'New Team';

const kept = new KeptChoices<AgentOptions & { name?: string; base?: string; provider?: string }>();

export const newTeam: Run = async (genie, target) => {
  const folder = await pickFolder(genie, target, TITLE);
  if (!folder || !(await offerTrust(genie, folder))) return;
  const request = genie.connection.from(folder.path);
  const check = nameCheck(request, 'team');
  await kept.run(folder.path, {}, async (chosen) => {
    const box = {
      title: TITLE,
      placeHolder: 'A name, such as auth-fix',
      prompt: 'The team gets a git worktree, the branch team/<name> and a lead.',
      // After a lost reply, the team that has the name may be this one.
      validateInput: (typed: string) => (typed.trim() === chosen.name ? undefined : check(typed)),
    };
    const created = await askAndSend(TITLE, box, async (typed, requestId) => {
      const name = typed.trim();
      const lead = await pickProvider(request, {
        title: `${TITLE}: ${name}`,
        options: () => [baseOption(chosen), modelOption(chosen), permissionsOption(chosen)],
        earlier: chosen.provider,
      });
      if (!lead) return undefined;
      const { provider } = lead;
      Object.assign(chosen, { name, provider });
      const env = callerEnvironment(process.env);
      const { base, model, permissionMode } = chosen;
      const creation = request('teams/create', {
        requestId,
        name,
        base,
        provider,
        model,
        permissionMode,
        env,
      });
      return withProgress('Creating the team…', creation);
    });
    if (!created) return;
    const { team, lead, warnings } = created;
    warnOf(warnings);
    if (lead) genie.teamsView.select(lead.id);
    confirm(`Created team ${team.name}.`);
  });
};
