import type { Agent } from '../../../entities/agent';
import { providerOf } from '../../../providers/providers';

/** The part of a member's identity that names its teammates; empty for an agent without a team. */
export function rosterText(agent: Agent, agents: Agent[]): string {
  if (agent.team === null) return '';
  const mates = agents
    .filter(({ id, team }) => team === agent.team && id !== agent.id)
    .map(({ name, role, provider }) => `- ${name} (${[role, provider].filter(Boolean).join(', ')})`);
  const lines = [
    '## Your team',
    mates.length > 0 ? `Your teammates when you started:\n${mates.join('\n')}` : 'You are its first member.',
    `\`genie ls --team ${agent.team}\` shows who is in it now. \`genie send --to team "<text>"\` writes to the team chat, and \`genie chat\` reads it. ` +
      'Chat wakes a resting member only when it comes from the lead or the person: to get an answer, write to one member.',
  ];
  if (providerOf(agent.provider).teamChannel) {
    lines.push(
      'SendMessage reaches any teammate by name, and the chat as "team". ' +
        "Your task list is shared with the team; genie keeps a wish's groups in it up to date, and ticking one off merges nothing.",
    );
  }
  return `\n${lines.join('\n\n')}\n`;
}
