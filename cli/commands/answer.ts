import type { AgentView } from '../../protocol/agents';
import { onHost } from '../../protocol/hosts';
import type { AnswerOutcome } from '../../protocol/methods/approvals';
import { oneLine } from '../../protocol/text';
import { textArgument } from '../arguments';
import { command, TEAM_FIRST, type Family } from '../command';

export const register: Family = (program, session) => {
  command(
    program,
    'answer',
    'answer the dialog that an agent shows',
    'answer engineer yes',
    'answer engineer 1,3',
    'answer engineer "text:Use SQLite"',
  )
    .argument('<agent>')
    .argument(
      '<choice>',
      "an option's number (several in a multi-select), yes, no or text:<message>; else keystrokes",
    )
    .option('--prompt <id>', 'answer only this prompt, from `genie ls --json`')
    .option(...TEAM_FIRST)
    .action(async (name: string, given: string, { prompt, team }: { prompt?: string; team?: string }) => {
      const choice = await textArgument(given);
      // Never sent twice: the second time it could meet the next dialog.
      const { agent, outcome } = await session.requestOnce('agents/answer', {
        agent: name,
        choice,
        prompt,
        team,
      });
      const answered = outcome.type !== 'nothing-pending';
      const message = !answered && outcome.missed && `${outcome.missed} Your answer was not used.`;
      const verdict = message ? { ok: false, error: 'stale_prompt', message } : { ok: true };
      session.out.result({ answered, outcome, ...agent, ...verdict }, () => [describe(outcome, agent)]);
      if (!message) return;
      session.out.note(message);
      process.exitCode = 1;
    });
};

function describe(outcome: AnswerOutcome, agent: AgentView): string {
  const { name, pane, status, activity, reason } = agent;
  const whom = `${name}${onHost(agent)} (pane ${pane ?? 'gone'})`;
  switch (outcome.type) {
    case 'nothing-pending':
      return `No question pending (state: ${reason ?? activity ?? status})`;
    case 'selected':
      return `Selected option${outcome.options.length > 1 ? 's' : ''} ${outcome.options.join(', ')} for ${whom}`;
    case 'dismissed':
      return `Declined the dialog of ${whom}`;
    case 'text':
      return `Sent feedback: "${oneLine(outcome.text, 200)}"`;
    case 'keys':
      return `Sent keys "${oneLine(outcome.keys, 200)}" to ${whom}`;
  }
}
