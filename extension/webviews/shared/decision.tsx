import './decision.css';
import type { VNode } from 'preact';
import { useContext, useRef, useState } from 'preact/hooks';
import { describeDoubt, type ApprovalView } from '../../../protocol/approvals';
import { onHost } from '../../../protocol/hosts';
import { ruleOffers } from '../../wording/approval';
import type { Verdict } from '../contracts';
import { Banner, Button, Failure, Icon, WordsField } from './controls';
import { letterOf, useAttempt, useKeys, useNow, useSettled } from './hooks';
import { Hindrance } from './mount';
import { hasHidden, Revealed } from './revealed';
import { formatSpan } from './time';

/** By request, so that a reason outlasts its box. */
const typedReasons = new Map<string, string>();

export function typedReason(id: string): string {
  return typedReasons.get(id) ?? '';
}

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
  const [reason, setReason] = useState(typedReason(id));
  const reasonField = useRef<HTMLElement>(null);
  const { isBusy, error, start } = useAttempt();
  const hindrance = useContext(Hindrance);
  const disabled = !useSettled() || isBusy || hindrance !== null;
  const send = (verdict: Omit<Verdict, 'id'>): void => {
    if (!disabled) start(() => decide({ id, ...verdict }));
  };
  const deny = (): void => send({ decision: 'deny', reason: reason.trim() || undefined });

  const changeReason = (text: string): void => {
    setReason(text);
    typedReasons.set(id, text);
  };
  const isInReason = ({ target }: Event): boolean => target === reasonField.current;

  useKeys((event, isTyping) => {
    if (event.key === 'Escape' && !event.isComposing && isInReason(event)) reasonField.current?.blur();
    if (!hasKeys || event.repeat) return;
    if (isChord(event)) {
      event.preventDefault();
      allowByKey(event);
    } else if (letterOf(event, isTyping) === 'd') {
      event.preventDefault();
      reasonField.current?.focus();
    }
  });
  // Whoever ends a reason for denying with Ctrl+Enter does not mean to allow.
  const allowByKey = (event: KeyboardEvent): void => {
    const isMeant =
      !event.repeat && !event.altKey && !event.shiftKey && !(isInReason(event) && reason.trim());
    if (hasKeys && isMeant) send({ decision: 'allow' });
  };
  // A button or box that has the focus would take the chord for a plain Enter.
  const interceptChord = (event: KeyboardEvent): void => {
    if (!isChord(event)) return;
    event.stopPropagation();
    event.preventDefault();
    allowByKey(event);
  };

  return (
    <div class="decision" data-has-reason={reason.trim() !== ''} onKeyDownCapture={interceptChord}>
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
          <WordsField
            label="Reason for denying (optional)"
            value={reason}
            disabled={hindrance !== null}
            field={reasonField}
            onChange={changeReason}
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

function isChord({ key, ctrlKey, metaKey }: KeyboardEvent): boolean {
  return key === 'Enter' && (ctrlKey || metaKey);
}

/** What was typed for a request that was then decided elsewhere. */
export function UnsentReason({ id }: { id: string }): VNode | null {
  return typedReason(id).trim() ? <p>Your reason was not sent: {typedReason(id)}</p> : null;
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
