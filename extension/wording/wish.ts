import type { AgentView } from '../../protocol/agents';
import type { TaskState, TaskView, TeamStatus } from '../../protocol/runs';
import { oneLine, revealed } from '../../protocol/text';
import { groupLabel, type WishCheck } from '../../protocol/wishes';
import { ATTENTION, lookOf, type Look } from './agent';
import { PHASES } from './team';

const DETAIL_WIDTH = 120;

const STATES: Record<TaskState, Omit<Look, 'words'>> = {
  waiting: { icon: 'circle-large-outline', color: 'disabledForeground' },
  ready: { icon: 'circle-large-outline' },
  working: { icon: 'sync~spin', color: 'charts.blue' },
  validating: { icon: 'beaker', color: 'charts.blue' },
  merged: { icon: 'pass-filled', color: 'testing.iconPassed' },
  blocked: { icon: 'error', color: 'list.errorForeground' },
  skipped: { icon: 'circle-slash', color: 'disabledForeground' },
};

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
  return { ...STATES[state], words: words.filter(Boolean).join(' · ') };
}

export function lookOfWish({ groups, diagnostics }: WishCheck, status: TeamStatus | undefined): Look {
  const errors = diagnostics.filter(({ severity }) => severity === 'error').length;
  if (status && (status.phase !== 'done' || errors === 0)) {
    const merged = status.groups.filter(({ state }) => state === 'merged').length;
    const look = PHASES[status.phase];
    return { ...look, words: `${look.words} · ${merged} of ${status.groups.length} merged` };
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
