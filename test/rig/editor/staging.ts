// Quick ways to a test's starting point, through the CLI.
import type { AgentView } from '../../../protocol/agents';
import { converse } from '../agents';
import type { Sandbox } from '../sandbox';

/** A Claude Code engineer that has had one turn. */
export async function doneAgent(box: Sandbox, name: string, prompt = 'Get ready'): Promise<AgentView> {
  await box.json(['spawn', name, prompt, '--role', 'engineer', '--new-window']);
  return box.waitForAgent(name, { activity: 'done' });
}

/** A team whose Codex lead has had one turn. Gives the lead. */
export async function doneLead(box: Sandbox, team: string): Promise<AgentView> {
  await box.json(['team', 'create', team, '--provider', 'codex', '--trust']);
  await converse(box, `${team}/team-lead`, `Get ${team} ready`);
  return box.agent(`${team}/team-lead`);
}

/** The request that brought this text to the model, as a prompt or as a tool's result. */
export function toldToModel(box: Sandbox, text: string) {
  return box.model.waitForRequest(({ toolResults, latest }) =>
    `${toolResults.at(-1)?.text} ${latest}`.includes(text),
  );
}
