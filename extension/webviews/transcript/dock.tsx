import type { VNode } from 'preact';
import type { AgentView } from '../../../protocol/agents';
import type { ApprovalView } from '../../../protocol/approvals';
import type { MessageState } from '../../../protocol/messages';
import { ATTENTION, detailOf, hasConversation, isInTurn, lookOf, providerLabel } from '../../wording/agent';
import { describeReceipt } from '../../wording/reports';
import type { TranscriptView, Verdict } from '../contracts';
import { Composer } from '../shared/composer';
import { Banner, Button, Icon, State } from '../shared/controls';
import { Decision, HiddenCharacterWarning, TimeLeft } from '../shared/decision';
import { RequestInput } from '../shared/request-input';
import { Gist } from '../shared/gist';
import { Revealed } from '../shared/revealed';
import { useScrollKeys } from '../shared/scroll-keys';
import { act, ask } from './ask';
import { Outcome, useEnded } from './outcome';
import { Question } from './question';
import { UnsentAnswers, useTypedAnswers, type TypedAnswers } from './unsent-answers';

const RECEIPT_ICONS: Record<MessageState, string> = {
  queued: 'clock',
  sent: 'check',
  delivered: 'check-all',
  failed: 'error',
};

/** What the agent waits for, and the box to write to it. */
export function Dock({
  view: { approvals, decided, isSpent, lastSent, typedAnswers },
  agent,
  isFinding,
}: {
  view: TranscriptView;
  agent: AgentView;
  isFinding: boolean;
}): VNode {
  const [approval] = approvals;
  const [ended, moveOn] = useEnded(approvals);
  const decide = (verdict: Verdict): Promise<void> => ask('decide', verdict).then(() => moveOn(verdict.id));
  useScrollKeys((focused) =>
    focused === document.body || focused.closest('.dock') ? document.querySelector('.card-body') : null,
  );
  const typed = useTypedAnswers(typedAnswers);
  return (
    <footer class="dock column">
      <UnsentAnswers typed={typed} open={agent.prompt?.id} />
      {ended ? (
        <Outcome approval={ended} decided={decided} folder={agent.cwd} moveOn={moveOn} />
      ) : approval ? (
        <Request key={approval.id} approval={approval} folder={agent.cwd} decide={decide} />
      ) : (
        <Obstacle agent={agent} isSpent={isSpent} typed={typed} />
      )}
      {agent.status !== 'killed' && (
        <Composer
          label={`Message ${agent.name}`}
          send={(draft, now) => ask('send', { draft, now })}
          isEscapeTaken={isFinding}
          takesFiles={hasConversation(agent)}
          interrupt={isInTurn(agent) ? () => ask('interrupt', {}) : undefined}
          takesFocus={agent.activity !== 'needs-you'}
        >
          {lastSent && (
            <State look={{ icon: RECEIPT_ICONS[lastSent.state], words: describeReceipt(lastSent) }} />
          )}
        </Composer>
      )}
    </footer>
  );
}

interface RequestProps {
  approval: ApprovalView;
  folder: string;
  decide: (verdict: Verdict) => Promise<void>;
}

function Request({ approval, folder, decide }: RequestProps): VNode {
  return (
    <section class="card" aria-label="Approval">
      <div class="card-head">
        <Icon icon="shield" color={ATTENTION} />
        <h2 class="clipped">
          Allow <Revealed text={approval.tool_name} />?
        </h2>
        <TimeLeft until={approval.timeout_at} />
      </div>
      <HiddenCharacterWarning input={approval.tool_input} />
      <div class="card-body" tabIndex={0}>
        <RequestInput approval={approval} folder={folder} />
      </div>
      <Decision approval={approval} decide={decide} />
    </section>
  );
}

interface ObstacleProps {
  agent: AgentView;
  isSpent: boolean;
  typed: TypedAnswers;
}

function Obstacle({ agent, isSpent, typed }: ObstacleProps): VNode | null {
  const { name, status, activity, reason, prompt, stalled, budgetWarning, forkOffer } = agent;
  const isDialog = reason === 'question' || reason === 'approval' || reason === 'dialog';
  if (prompt && isDialog) return <Question key={prompt.id} agent={agent} prompt={prompt} typed={typed} />;
  if (status === 'running' && activity !== 'needs-you' && !stalled)
    return budgetWarning ? (
      <Banner icon="credit-card" tone="warning">
        {budgetWarning}
      </Banner>
    ) : null;

  const { icon, words } = lookOf(agent);
  const headline = status === 'running' || status === 'failed' ? `${name} ${words}.` : `${name} is ${words}.`;
  const remedy =
    reason === 'budget'
      ? { label: 'Raise Budget', run: act('setBudget') }
      : status === 'running'
        ? { label: 'Open Terminal', run: act('openTerminal') }
        : !isSpent && { label: 'Resume', run: act('resume') };
  return (
    <Banner icon={icon} tone={status === 'failed' ? 'error' : status === 'running' ? 'warning' : 'info'}>
      <div class="obstacle">
        <Gist text={stalled ?? detailOf(agent) ?? ''}>
          <strong>{headline}</strong>{' '}
        </Gist>
        {forkOffer && (
          <Button onClick={act('forkToOtherProvider')}>Fork to {providerLabel(forkOffer)}</Button>
        )}
        {remedy && (
          <Button secondary onClick={remedy.run}>
            {remedy.label}
          </Button>
        )}
      </div>
    </Banner>
  );
}
