import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../../../protocol/errors';
import { approvalLine, describeDecision } from '../../wording/approval';
import { ATTENTION } from '../../wording/agent';
import type { ApprovalsView, PendingRequest, Verdict } from '../contracts';
import { Banner, Empty, Failure, Icon, LinkButton } from '../shared/controls';
import { Decision, HiddenCharacterWarning, TimeLeft, UnsentReason } from '../shared/decision';
import { letterOf, useKeys } from '../shared/hooks';
import { RequestInput } from '../shared/request-input';
import { Revealed } from '../shared/revealed';
import { formatTime } from '../shared/time';
import { ask, tell } from './ask';
import { currentSelection, neighbour, selecting, type Selection } from './selection';

const STEPS: Record<string, 1 | -1> = { n: 1, j: 1, p: -1, k: -1 };
const MODIFIER = navigator.userAgent.includes('Mac') ? '⌘' : 'Ctrl';

interface QueueProps {
  view: ApprovalsView;
  /** False while it is out of sight. */
  hasKeys: boolean;
}

export function Queue({ view: { pending, history, selection: cue }, hasKeys }: QueueProps): VNode {
  const chosen = useRef<Selection | null>(null);
  const followedCue = useRef(0);
  const [, setRedraws] = useState(0);
  const list = useRef<HTMLUListElement>(null);
  chosen.current = currentSelection(chosen.current, pending);
  if (cue && cue.count !== followedCue.current) {
    const cued = pending.find(({ approval }) => approval.id === cue.value);
    if (cued ?? chosen.current?.isOver) chosen.current = selecting(cued ?? pending[0]);
  }
  followedCue.current = cue?.count ?? 0;
  const selection = chosen.current;
  const id = selection?.request.approval.id;

  const show = (next: Selection | null): void => {
    chosen.current = next;
    setRedraws((count) => count + 1);
  };
  const select = (request: PendingRequest | undefined): void => {
    if (request?.approval.id !== chosen.current?.request.approval.id) show(selecting(request));
  };
  const step = (by: 1 | -1): void =>
    select(chosen.current ? neighbour(chosen.current.request, pending, by) : undefined);
  const decide = async (verdict: Verdict): Promise<void> => {
    const mark = (answer: Selection['answer'], failure: string | null = null): void => {
      if (chosen.current?.request.approval.id === verdict.id) show({ ...chosen.current, answer, failure });
    };
    mark('sent');
    try {
      await ask('decide', verdict);
      mark('taken');
    } catch (error) {
      mark('none', messageOf(error));
      throw error;
    }
  };

  useKeys((event, isTyping) => {
    const by = STEPS[letterOf(event, isTyping) ?? ''];
    if (by && hasKeys) step(by);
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
          <>
            <Banner icon="info" tone="info">
              {(outcome ? describeDecision(outcome) : 'It no longer waits').replace(/\.?$/, '.')}{' '}
              <LinkButton onClick={() => step(1)}>
                {pending.length > 0 ? 'Go to the next request' : 'Dismiss'}
              </LinkButton>
              <UnsentReason id={approval.id} />
            </Banner>
            <Failure error={selection.failure} />
          </>
        ) : (
          <Decision approval={approval} decide={decide} hasKeys={hasKeys} />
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
          {!selection.isOver && (
            <>
              <span class="to-allow">
                <kbd>{MODIFIER}+Enter</kbd> allow
              </span>
              <span class="in-reason">
                <kbd>Enter</kbd> deny
              </span>
              <span class="in-reason">
                <kbd>Esc</kbd> leave the box
              </span>
              <span class="letter">
                <kbd>D</kbd> <kbd>Enter</kbd> deny
              </span>
            </>
          )}
          <span class="letter">
            <kbd>N</kbd> next
          </span>
          <span class="letter">
            <kbd>P</kbd> previous
          </span>
          <span class="letter">
            <kbd>H</kbd> history
          </span>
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
