import { optionLines } from '../../../protocol/agents';
import type { PlanStatus } from '../../../protocol/plans';
import { shellQuote } from '../../../protocol/text';
import { planView, viewOf } from '../../state/agents/view';
import type { Planner } from './planners';
import { howToSteer } from './wording';

export function statusOfPlan(agent: Planner): PlanStatus {
  const { planning } = agent.options;
  const { name, status, statusDetail } = agent;
  const view = { ...planView(planning), planner: name };
  const { state, notice, question } = planning;
  if (state === 'ready' || state === 'stuck') return { ...view, message: notice?.body ?? '' };
  if (status !== 'running' && status !== 'suspended') {
    const remedy = status === 'killed' ? '' : `'genie resume ${shellQuote(name)}' brings it back.`;
    const message = [`${name} ended before its plan was ready.`, statusDetail, remedy]
      .filter(Boolean)
      .join(' ');
    return { ...view, state: 'stopped', message };
  }
  const { prompt, reason } = viewOf(agent);
  // Genie answers a planner's requests for permission itself.
  if (prompt && reason !== 'approval') {
    const remedy =
      prompt.options.length > 0 ? [`Answer with 'genie answer ${shellQuote(name)} <choice>'.`] : [];
    const message = [`${name} needs you: ${prompt.text}`, ...optionLines(prompt), ...remedy].join('\n');
    return { ...view, state: 'waiting', message };
  }
  if (state === 'drafting') return { ...view, message: `${name} is still at work on ${planning.file}.` };
  const cause = question === null ? 'was interrupted.' : `asks: ${question}`;
  return { ...view, message: `${name} ${cause}\nWrite to it with ${howToSteer(name)}.` };
}
