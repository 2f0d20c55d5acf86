import { TEAM } from '../../protocol/messages';
import { showChatOf } from '../ui/chat-reports';
import type { Run } from './command';
import { compose } from './messages';
import { pickTeam } from './pickers';

export const messageTeam: Run = async (genie, target) => {
  const team = await pickTeam(genie, target, 'Message Team');
  if (!team) return;
  const { id, name, workspace } = team;
  await compose(genie, { id, name: `team ${name}`, workspace }, { to: TEAM, team: name });
};

export const showChat: Run = async (genie, target) => {
  const team = await pickTeam(genie, target, 'Show Chat');
  if (team) await showChatOf(genie, team);
};
