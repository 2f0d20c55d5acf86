import type { DialogSubject } from '../../domain/dialog-subject';
import type { Dialog } from '../../domain/provider-signals';
import type { Agent } from '../../entities/agent';

const PLAN_DIALOG = /Ready to code\?|Would you like to proceed\?/;

/** Its request for permission carried the plan. */
export function planIn({ progress }: Agent, { text, options }: Dialog): Promise<DialogSubject | undefined> {
  const isPlan = PLAN_DIALOG.test(text) || options.some((label) => label.startsWith('Tell Claude what'));
  return Promise.resolve(isPlan ? progress.announced?.findLast(({ type }) => type === 'plan') : undefined);
}
