import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { ApprovalView } from '../../../protocol/approvals';
import { approvalLine, describeDecision } from '../../wording/approval';
import type { PastRequest } from '../contracts';
import { Banner, LinkButton } from '../shared/controls';
import { typedReason, UnsentReason } from '../shared/decision';

/** Long enough to notice that the request one was reading has gone. */
const HOLD_MS = 3000;

/**
 * The request that was shown until it was decided elsewhere, for a while after that or, if a reason was typed for
 * it, until the user moves on. The function moves on.
 */
export function useEnded(pending: ApprovalView[]): [ApprovalView | undefined, (id: string) => void] {
  const shown = useRef<ApprovalView | undefined>(undefined);
  const [releasedId, release] = useState<string>();
  const isGone = !pending.some(({ id }) => id === shown.current?.id);
  if (!shown.current || (isGone && shown.current.id === releasedId)) shown.current = pending[0];
  const ended = pending.some(({ id }) => id === shown.current?.id) ? undefined : shown.current;
  useEffect(() => {
    if (!ended || typedReason(ended.id).trim()) return undefined;
    const timer = setTimeout(() => release(ended.id), HOLD_MS);
    return () => clearTimeout(timer);
  }, [ended?.id]);
  return [ended, release];
}

interface OutcomeProps {
  approval: ApprovalView;
  decided: PastRequest[];
  folder: string;
  moveOn: (id: string) => void;
}

export function Outcome({ approval, decided, folder, moveOn }: OutcomeProps): VNode {
  const outcome = decided.find(({ id }) => id === approval.id);
  return (
    <Banner icon="info" tone="info">
      <div class="clipped mono">{approvalLine(approval, folder)}</div>
      {outcome ? describeDecision(outcome) : 'It no longer waits'}{' '}
      <LinkButton onClick={() => moveOn(approval.id)}>Dismiss</LinkButton>
      <UnsentReason id={approval.id} />
    </Banner>
  );
}
