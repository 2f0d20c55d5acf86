import { VERSIONED } from '../protocol/sessions';
import type { Family } from './command';

interface Entry {
  /** The top-level commands that the family adds. */
  commands: string[];
  load: () => Promise<{ register: Family }>;
  /** It is about the other commands, so they are loaded too. */
  needsAll?: true;
  /** What each of its failures carries in JSON, whatever the cause. */
  failureFields?: object;
}

/** In the order of `genie --help`. A run loads only the family of its command. */
export const FAMILIES: Entry[] = [
  { commands: ['spawn'], load: () => import('./commands/spawn') },
  { commands: ['ls'], load: () => import('./commands/ls') },
  { commands: ['interrupt', 'stop', 'resume', 'kill'], load: () => import('./commands/lifecycle') },
  { commands: ['fork', 'adopt'], load: () => import('./commands/fork') },
  { commands: ['rewind'], load: () => import('./commands/rewind') },
  { commands: ['checkpoints', 'diff'], load: () => import('./commands/checkpoints') },
  { commands: ['agent'], load: () => import('./commands/agent') },
  { commands: ['attach'], load: () => import('./commands/attach') },
  { commands: ['read'], load: () => import('./commands/read') },
  { commands: ['history'], load: () => import('./commands/history') },
  { commands: ['send'], load: () => import('./commands/messages') },
  { commands: ['inbox'], load: () => import('./commands/inbox') },
  { commands: ['chat'], load: () => import('./commands/chat') },
  { commands: ['answer'], load: () => import('./commands/answer') },
  { commands: ['approval'], load: () => import('./commands/approval') },
  { commands: ['rules'], load: () => import('./commands/rules') },
  { commands: ['sessions'], load: () => import('./commands/sessions'), failureFields: VERSIONED },
  { commands: ['team'], load: () => import('./commands/team') },
  { commands: ['done', 'blocked', 'verdict'], load: () => import('./commands/signals') },
  { commands: ['wish'], load: () => import('./commands/wish') },
  { commands: ['council'], load: () => import('./commands/council') },
  { commands: ['search'], load: () => import('./commands/search') },
  { commands: ['report'], load: () => import('./commands/report') },
  { commands: ['usage'], load: () => import('./commands/usage') },
  { commands: ['budget'], load: () => import('./commands/budget') },
  { commands: ['status', 'work', 'reset', 'clean'], load: () => import('./commands/runs') },
  { commands: ['rescue'], load: () => import('./commands/rescue') },
  { commands: ['hosts'], load: () => import('./commands/hosts') },
  { commands: ['trust'], load: () => import('./commands/trust') },
  { commands: ['doctor'], load: () => import('./commands/doctor') },
  { commands: ['db'], load: () => import('./commands/db') },
  { commands: ['completion'], load: () => import('./commands/completion'), needsAll: true },
  { commands: ['mcp'], load: () => import('./commands/mcp') },
  { commands: ['controller'], load: () => import('./commands/controller') },
];
