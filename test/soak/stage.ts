import type { AgentView } from '../../protocol/agents';
import type { Sandbox } from '../rig';
import type { Person } from './person';
import type { Random } from './random';
import type { Record } from './record';

/** What every part of the soak works with. */
export interface Stage {
  box: Sandbox;
  person: Person;
  record: Record;
  random: Random;
  /** The agents that get mail and ask for approvals, from start to end. */
  crew: AgentView[];
}
