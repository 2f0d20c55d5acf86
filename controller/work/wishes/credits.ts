import type { Credits } from '../../../protocol/runs';
import { workOf, type Run, type Task } from '../../domain/run';
import { providerOf } from '../../providers/providers';

export function mergedWork(run: Run): Task[] {
  return workOf(run).filter(({ state }) => state === 'merged');
}

export function judgedReviews({ tasks }: Run): Task[] {
  return tasks.filter(({ verdict }) => verdict !== null);
}

/** Who did the work that is merged, and who gave a verdict on it. Undefined before any is merged. */
export function creditsOf(run: Run | undefined): Credits | undefined {
  const labelsOf = (tasks: Task[]): string[] => [
    ...new Set(tasks.flatMap(({ ranOn }) => (ranOn ? providerOf(ranOn.provider).label : []))),
  ];
  const builtBy = labelsOf(run ? mergedWork(run) : []);
  if (!run || builtBy.length === 0) return undefined;
  return { builtBy, reviewedBy: labelsOf(judgedReviews(run)) };
}

/** `Claude Code (1, fix-1), OpenCode (2)`, with each model that was chosen. */
export function creditLine(tasks: Task[]): string {
  const parts = new Map<string, string[]>();
  for (const { id, ranOn } of tasks) {
    if (!ranOn) continue;
    const who = providerOf(ranOn.provider).label + (ranOn.model ? ` on ${ranOn.model}` : '');
    parts.set(who, [...(parts.get(who) ?? []), id]);
  }
  return [...parts].map(([who, ids]) => `${who} (${ids.join(', ')})`).join(', ');
}
