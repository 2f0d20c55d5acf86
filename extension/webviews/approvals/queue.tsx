import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { approvalLine, describeDecision } from '../../wording/approval';
import { ATTENTION } from '../../wording/agent';
import type { ApprovalsView, PendingRequest, Verdict } from '../contracts';
import { Banner, Empty, Icon, LinkButton } from '../shared/controls';
import { Decision, HiddenCharacterWarning, TimeLeft } from '../shared/decision';
import { useKeys } from '../shared/hooks';
import { RequestInput } from '../shared/request-input';
import { Revealed } from '../shared/revealed';
import { formatTime } from '../shared/time';
import { ask, tell } from './ask';
import { currentSelection, neighbour, selecting, type Selection } from './selection';

const STEPS: Record<string, 1 | -1> = { n: 1, j: 1, p: -1, k: -1 };
const MODIFIER = navigator.userAgent.includes('Mac') ? '⌘' : 'Ctrl';

export function Queue({ view: { pending, history, selection: cue } }: { view: ApprovalsView }): VNode {
  const chosen = useRef<Selection | null>(null);
  const followedCue = useRef(0);
  const [, setRedraws] = useState(0);
  const list = useRef<HTMLUListElement>(null);
  if (cue && cue.count !== followedCue.current)
    chosen.current = selecting(pending.find(({ approval }) => approval.id === cue.value)) ?? chosen.current;
  followedCue.current = cue?.count ?? 0;
  const selection = (chosen.current = currentSelection(chosen.current, pending));
  const id = selection?.request.approval.id;

  const select = (request: PendingRequest | undefined): void => {
    chosen.current = selecting(request);
    setRedraws((count) => count + 1);
  };
  const step = (by: 1 | -1): void =>
    select(selection ? neighbour(selection.request, pending, by) : undefined);
  const decide = async (verdict: Verdict): Promise<void> => {
    if (!selection) return;
    // The request can leave the list before the answer comes.
    selection.isDecidedHere = true;
    await ask('decide', verdict).catch((error: unknown) => {
      selection.isDecidedHere = false;
      throw error;
    });
  };

  useKeys(({ key, ctrlKey, metaKey, altKey }, isTyping) => {
    const by = STEPS[key];
    if (by && !isTyping && !ctrlKey && !metaKey && !altKey) step(by);
  });
  useEffect(
    () => list.current?.querySelector('[aria-current="true"]')?.scrollIntoView({ block: 'nearest' }),
    [id],
  );

  if (!selection)
    return (
      <Empty icon="shield" title="No request waits for you">
        When an agent asks to run a command or change a file, all of it shows here before you decide.
      </Empty>
    );
  const { approval, who, folder } = selection.request;
  const outcome = history.find((past) => past.id === id);
  return (
    <div class="queue">
      <section class="request" aria-label="Request" key={id}>
        <div class="request-head">
          <Icon icon="shield" color={ATTENTION} />
          <h2 class="clipped">
            {who} asks to use <Revealed text={approval.tool_name} />
          </h2>
          {!selection.isOver && <TimeLeft until={approval.timeout_at} />}
        </div>
        {selection.isOver ? (
          <Banner icon="info" tone="info">
            {outcome ? describeDecision(outcome) : 'It no longer waits'}.{' '}
            <LinkButton onClick={() => step(1)}>Go to the next request</LinkButton>
          </Banner>
        ) : (
          <Decision approval={approval} decide={decide} hasKeys />
        )}
        <div class="request-body" tabIndex={0}>
          <HiddenCharacterWarning input={approval.tool_input} />
          <RequestInput approval={approval} folder={folder} />
          <dl class="fields context">
            <dt>Folder</dt>
            <dd>
              <Revealed text={folder} />
            </dd>
            <dt>Asked at</dt>
            <dd>{formatTime(approval.created_at)}</dd>
          </dl>
          {approval.agent_id !== null && (
            <p>
              <LinkButton onClick={() => tell('openTranscript', { agentId: approval.agent_id ?? '' })}>
                See what led to it
              </LinkButton>
            </p>
          )}
        </div>
        <p class="keys muted clipped">
          <kbd>{MODIFIER}+Enter</kbd> allow <kbd>D</kbd> deny <kbd>N</kbd> next <kbd>P</kbd> previous{' '}
          <kbd>H</kbd> history
        </p>
      </section>
      <ul class="requests" aria-label="Pending requests" ref={list}>
        {pending.map((request) => (
          <li key={request.approval.id}>
            <button type="button" aria-current={request.approval.id === id} onClick={() => select(request)}>
              <strong class="clipped">{request.who}</strong>
              <span class="asked">{formatTime(request.approval.created_at)}</span>
              <span class="clipped mono">{approvalLine(request.approval, request.folder)}</span>
            </button>
          </li>
        ))}
      </ul>
    </div>
  );
}
