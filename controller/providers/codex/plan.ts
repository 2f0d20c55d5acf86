import { z } from 'zod';
import type { DialogSubject } from '../../domain/dialog-subject';
import type { Dialog } from '../../domain/provider-signals';
import type { Agent } from '../../entities/agent';
import { lastLineOf } from '../../support/log-file';

const PLAN_DIALOG = /^Implement this plan\?$/m;

/** The search ends at the turn's start, so that an earlier turn's plan is never taken for this one's. */
const planOrTurnStart = z.object({
  type: z.literal('event_msg'),
  payload: z.union([
    z.object({ item: z.object({ type: z.literal('Plan'), id: z.string(), text: z.string() }) }),
    z.object({ type: z.literal('task_started') }),
  ]),
});

/** No hook carries the plan, and the dialog only names it. The rollout has it whole. */
export async function planIn({ transcript }: Agent, dialog: Dialog): Promise<DialogSubject | undefined> {
  const isPlan = PLAN_DIALOG.test(dialog.text) || dialog.options[0]?.startsWith('Yes, implement');
  const found = isPlan && transcript ? (await lastLineOf(transcript, planOrTurnStart))?.payload : undefined;
  return found && 'item' in found
    ? { type: 'plan', key: found.item.id, text: found.item.text.trim() }
    : undefined;
}
