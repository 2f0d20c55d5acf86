import type { Agent } from '../../entities/agent';
import type { Mailbox } from './mailbox';

const GO_ON =
  'Your process ended in the middle of a turn, and you have been resumed. ' +
  'Your last step may not have finished: check where things stand, then go on with your task.';

/** One notice is enough, however often the agent dies before it arrives. */
export async function tellToGoOn(mailbox: Mailbox, agent: Agent): Promise<void> {
  if (mailbox.openFor(agent).some((message) => message.sender === 'genie' && message.body === GO_ON)) return;
  await mailbox.post({ from: 'genie', to: agent, body: GO_ON });
}
