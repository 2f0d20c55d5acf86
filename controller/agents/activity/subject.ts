import { questionIn, type DialogSubject } from '../../domain/dialog-subject';
import type { Dialog } from '../../domain/provider-signals';
import type { Agent } from '../../entities/agent';
import type { Approval } from '../../entities/approval';
import { providerOf } from '../../providers/providers';
import { subjectOf } from '../../state/approvals/view';

/** An agent's pending requests for permission. */
export interface OpenRequests {
  /** Those that can have a dialog now. */
  drawableOf(agent: Agent): Approval[];
  shownIn(agent: Agent, dialog: Dialog): Approval | undefined;
}

/** What a dialog is about, where the provider's data tells. */
export async function subjectOfDialog(
  agent: Agent,
  dialog: Dialog,
  requests: OpenRequests,
): Promise<DialogSubject | undefined> {
  // A command can put any words on the screen, so a request must not pass for a question or a plan.
  if (dialog.reason === 'approval' && requests.drawableOf(agent).length > 0) {
    const shown = requests.shownIn(agent, dialog);
    return shown && { type: 'request', key: shown.id, text: requestText(shown, agent) };
  }
  const { announced = [], subject } = agent.progress;
  const question = questionIn(dialog, announced, subject);
  if (question || dialog.reason === 'question') return question;
  return providerOf(agent.provider).planIn?.(agent, dialog);
}

function requestText({ call }: Approval, { cwd }: Agent): string {
  const files = call.files?.paths.map((file) =>
    file.startsWith(`${cwd}/`) ? file.slice(cwd.length + 1) : file,
  );
  const asked = call.command ?? `${call.tool}: ${files?.join(', ') ?? subjectOf(call)}`;
  return call.subagent === undefined ? asked : `${asked}\n(from the ${call.subagent} agent)`;
}
