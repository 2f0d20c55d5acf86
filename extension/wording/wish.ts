import type { AgentView } from '../../protocol/agents';
import type { TaskView, TeamStatus } from '../../protocol/runs';
import { oneLine, revealed } from '../../protocol/text';
import { groupLabel, type WishCheck } from '../../protocol/wishes';
import { ATTENTION, lookOf, type Look } from './agent';
import { PHASES, progressOf, TASK_LOOKS } from './team';

const DETAIL_WIDTH = 120;

export function counted(count: number, thing: string): string {
  return `${count} ${thing}${count === 1 ? '' : 's'}`;
}

/** `working · engineer`, `waiting for 1, 2`, `blocked · why`. An agent that waits for the user comes first. */
export function lookOfTask({ state, detail, attempts }: TaskView, agent: AgentView | undefined): Look {
  if (state === 'working' && agent?.activity === 'needs-you') return lookOf(agent);
  const isUnderWay = state === 'working' || state === 'validating';
  const words = [
    state === 'waiting' ? `waiting ${detail ?? ''}`.trim() : state,
    isUnderWay && attempts > 0 && `try ${attempts + 1}`,
    isUnderWay && agent?.name,
    state === 'blocked' && oneLine(detail ?? '', DETAIL_WIDTH),
  ];
  return { ...TASK_LOOKS[state], words: words.filter(Boolean).join(' · ') };
}

export function lookOfWish({ groups, diagnostics }: WishCheck, status: TeamStatus | undefined): Look {
  const errors = diagnostics.filter(({ severity }) => severity === 'error').length;
  if (status && (status.phase !== 'done' || errors === 0)) {
    const look = PHASES[status.phase];
    return { ...look, words: [look.words, progressOf(status)].filter(Boolean).join(' · ') };
  }
  if (errors > 0) return { icon: 'error', color: 'list.errorForeground', words: counted(errors, 'error') };
  const words = counted(groups.length, 'group');
  return diagnostics.length > 0
    ? { icon: 'warning', color: ATTENTION, words: `${words} · ${counted(diagnostics.length, 'warning')}` }
    : { icon: 'checklist', words };
}

/** Every command that running the wish would run, with nothing hidden in it. */
export function validationReport({ groups }: WishCheck): string {
  const parts = groups.map((group) => `# ${groupLabel(group)}\n${group.validation ?? '# No validation'}`);
  return `${revealed(parts.join('\n\n'))}\n`;
}
