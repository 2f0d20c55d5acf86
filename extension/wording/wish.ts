import type { AgentView } from '../../protocol/agents';
import { isCutOff, type TaskView, type TeamStatus } from '../../protocol/runs';
import type { TeamPhase } from '../../protocol/teams';
import { oneLine, plural, revealed } from '../../protocol/text';
import type { WishCheck } from '../../protocol/wishes';
import { ATTENTION, lookOf, type Look } from './agent';
import { gistOf } from './gist';
import { withoutIcons } from './inert';
import { dotted } from './line';
import { lookOfTeam, progressOf, TASK_LOOKS } from './team';

const DETAIL_WIDTH = 120;
/** As much of a line as a row shows, up to a space where there is one. */
const ROW = /.{1,60}(?:\s+|$)|.{1,60}/gu;

/** `working · engineer`, `waiting for 1, 2`, `blocked · why`. An agent that waits for the user comes first. */
export function lookOfTask(task: TaskView, agent: AgentView | undefined, phase: TeamPhase = 'active'): Look {
  if (isCutOff(task, phase))
    return { words: 'not finished', icon: 'stop-circle', color: 'disabledForeground' };
  const { state, detail, attempts } = task;
  if (state === 'working' && agent?.activity === 'needs-you') return lookOf(agent);
  const isUnderWay = state === 'working' || state === 'validating';
  const words = [
    state === 'waiting' ? `waiting ${detail ?? ''}`.trim() : state,
    isUnderWay && attempts > 0 && `try ${attempts + 1}`,
    isUnderWay && agent?.name,
    state === 'blocked' && oneLine(gistOf(detail ?? '').line, DETAIL_WIDTH),
  ];
  return { ...TASK_LOOKS[state], words: dotted(...words) };
}

export function lookOfWish({ groups, diagnostics }: WishCheck, status: TeamStatus | undefined): Look {
  const errors = diagnostics.filter(({ severity }) => severity === 'error').length;
  if (status && (status.phase !== 'done' || errors === 0)) {
    const look = lookOfTeam(status.phase, status);
    return { ...look, words: dotted(look.words, progressOf(status)) };
  }
  if (errors > 0) return { icon: 'error', color: 'list.errorForeground', words: plural(errors, 'error') };
  const words = plural(groups.length, 'group');
  return diagnostics.length > 0
    ? { icon: 'warning', color: ATTENTION, words: `${words} · ${plural(diagnostics.length, 'warning')}` }
    : { icon: 'checklist', words };
}

/** Checks as rows of a quick pick, which would cut a long line off. Nothing in it stays hidden. */
export function validationLabels(checks: string[]): string[] {
  if (checks.length === 0) return ['$(warning) No validation'];
  return checks
    .flatMap((check) => revealed(check).split('\n'))
    .flatMap((line) =>
      (line.trim().match(ROW) ?? []).map(
        (text, at) => `$(${at === 0 ? 'terminal' : 'blank'}) ${withoutIcons(text.trim())}`,
      ),
    );
}
