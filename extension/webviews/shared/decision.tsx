import './decision.css';
import type { VNode } from 'preact';
import { useContext, useRef, useState } from 'preact/hooks';
import { describeDoubt, type ApprovalView } from '../../../protocol/approvals';
import { onHost } from '../../../protocol/hosts';
import { ruleOffers } from '../../wording/approval';
import type { Verdict } from '../contracts';
import { Banner, Button, Failure, Icon, TextField } from './controls';
import { useAttempt, useKeys, useNow, useSettled } from './hooks';
import { Hindrance } from './mount';
import { hasHidden, Revealed } from './revealed';
import { formatSpan } from './time';

interface DecisionProps {
  approval: ApprovalView;
  decide: (verdict: Verdict) => Promise<unknown>;
  /** Whether Ctrl+Enter and D work anywhere on the page. */
  hasKeys?: boolean;
}

/** The buttons for one request. Give it the request's id as its key, so that it settles anew for each. */
export function Decision({ approval, decide, hasKeys = false }: DecisionProps): VNode {
  const { id, rule } = approval;
  const offers = ruleOffers(approval);
  const [similar, setSimilar] = useState(false);
  const [everywhere, setEverywhere] = useState(false);
  const [reason, setReason] = useState('');
  const reasonField = useRef<HTMLElement>(null);
  const { isBusy, error, start } = useAttempt();
  const hindrance = useContext(Hindrance);
  const disabled = !useSettled() || isBusy || hindrance !== null;
  const send = (verdict: Omit<Verdict, 'id'>): void => {
    if (!disabled) start(() => decide({ id, ...verdict }));
  };
  const deny = (): void => send({ decision: 'deny', reason: reason.trim() || undefined });

  useKeys((event, isTyping) => {
    const { key, ctrlKey, metaKey, altKey, repeat } = event;
    if (!hasKeys || isTyping || repeat || altKey) return;
    if (key === 'Enter' && (ctrlKey || metaKey)) {
      // A button that has the focus takes this Enter for itself.
      if (!(event.target instanceof Element && event.target.closest('vscode-button')))
        send({ decision: 'allow' });
    } else if (key === 'd' && !ctrlKey && !metaKey) {
      event.preventDefault();
      reasonField.current?.focus();
    }
  });

  return (
    <div class="decision">
      <div class="buttons">
        <Button disabled={disabled} onClick={() => send({ decision: 'allow' })}>
          Allow
        </Button>
        <Button
          secondary
          disabled={disabled || !offers.some((offer) => offer.similar === similar)}
          onClick={() => send({ decision: 'allow', always: true, similar, everywhere })}
        >
          Always Allow
        </Button>
        <span class="denial">
          <Button secondary disabled={disabled} onClick={deny}>
            Deny
          </Button>
          <TextField
            label="Reason for denying (optional)"
            value={reason}
            disabled={hindrance !== null}
            field={reasonField}
            onChange={setReason}
            onEnter={deny}
          />
        </span>
      </div>
      {offers.length === 0 ? (
        <p class="rules muted">
          {rule === null ? 'No rule can cover this request' : <Revealed text={describeDoubt(rule)} />}, so it
          is decided once.
        </p>
      ) : (
        <fieldset class="rules muted" disabled={hindrance !== null}>
          <legend>
            Always Allow adds a rule to{' '}
            {approval.remote ? `the settings${onHost(approval)}` : 'your settings'}, for this repository's
            agents:
          </legend>
          {offers.map((offer) => (
            <label>
              <input
                type="radio"
                name={id}
                checked={offer.similar === similar}
                onChange={() => setSimilar(offer.similar)}
              />
              <span>
                {offer.label}:{' '}
                {offer.rules.map((text) => (
                  <>
                    <code>
                      <Revealed text={text} />
                    </code>{' '}
                  </>
                ))}
              </span>
            </label>
          ))}
          <label>
            <input type="checkbox" checked={everywhere} onChange={() => setEverywhere(!everywhere)} />
            In every other repository too
          </label>
        </fieldset>
      )}
      <Failure error={error} />
    </div>
  );
}

export function TimeLeft({ until }: { until: string | null }): VNode {
  const now = useNow(until === null ? null : 1000);
  return (
    <span class="state muted time-left">
      <Icon icon="watch" />
      {until === null ? 'no time limit' : `${formatSpan(Date.parse(until) - now)} left`}
    </span>
  );
}

export function HiddenCharacterWarning({ input }: { input: unknown }): VNode | null {
  if (!textsIn(input).some(hasHidden)) return null;
  return (
    <Banner icon="warning" tone="warning">
      This request holds hidden or direction-changing characters. They are marked below.
    </Banner>
  );
}

function textsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value !== null ? Object.entries(value).flat().flatMap(textsIn) : [];
}
