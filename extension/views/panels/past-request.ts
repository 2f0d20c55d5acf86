import type { ApprovalView } from '../../../protocol/approvals';
import type { PastRequest } from '../../webviews/contracts';

/** Inputs can be large, so a page asks for the one that the user unfolds. */
export function withoutInput(approval: ApprovalView, folder: string | undefined): PastRequest {
  const past: PastRequest & Partial<ApprovalView> = { ...approval, folder };
  delete past.tool_input;
  return past;
}
