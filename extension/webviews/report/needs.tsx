import type { VNode } from 'preact';
import { useContext, useLayoutEffect, useRef } from 'preact/hooks';
import { describeDoubt } from '../../../protocol/approvals';
import { ageOf, type ReportedNeed } from '../../../protocol/report';
import { ATTENTION } from '../../wording/agent';
import { actionsFor, layoutOf, NEED_ICONS, notesOnOptions, repositoryName } from '../../wording/report';
import type { ReportAction } from '../contracts';
import { Button, Failure, Icon, IconButton } from '../shared/controls';
import { HiddenCharacterWarning } from '../shared/decision';
import { Gist } from '../shared/gist';
import { useAttempt, useSettled } from '../shared/hooks';
import { Hindrance } from '../shared/mount';
import { RequestInput } from '../shared/request-input';
import { Revealed } from '../shared/revealed';
import { ask, tell } from './ask';

export function Needs({ needs, open, now }: { needs: ReportedNeed[]; open: string[]; now: number }): VNode {
  const heading = useRef<HTMLHeadingElement>(null);
  const wasActedOn = useRef(false);
  // The focus goes with a need that is answered. It comes to the heading, where a second Enter allows nothing.
  useLayoutEffect(() => {
    if (wasActedOn.current && document.hasFocus() && document.activeElement === document.body)
      heading.current?.focus();
  }, [needs.map(({ id }) => id).join()]);
  return (
    <section aria-label="Needs you" onFocusIn={() => (wasActedOn.current = true)}>
      <h2 ref={heading} tabIndex={-1}>
        {needs.length > 0 ? `Needs you (${needs.length})` : 'Nothing needs you'}
      </h2>
      <ol class="needs">
        {needs.map((need, index) => (
          // One that moves up settles anew, so that a second click does not land on it.
          <Need
            key={`${need.id} ${index}`}
            need={need}
            isOpen={open.includes(need.workspace) || open.includes(need.teamId ?? need.agentId ?? '')}
            now={now}
          />
        ))}
      </ol>
    </section>
  );
}

function Need({ need, isOpen, now }: { need: ReportedNeed; isOpen: boolean; now: number }): VNode {
  const { id, kind, title, text, since, workspace, approval, command, runOn } = need;
  const { isBusy, error, start } = useAttempt();
  const hindrance = useContext(Hindrance);
  const disabled = !useSettled() || isBusy;
  const offers = actionsFor(need, isOpen);
  const act = (action: ReportAction, choice?: string): void =>
    start(() => ask('act', { id, action, choice }));
  return (
    <li aria-label={title}>
      <div class="need-head">
        <Icon icon={NEED_ICONS[kind]} color={ATTENTION} />
        <h3>
          <Revealed text={title} />
        </h3>
        <span class="muted" title={workspace}>
          {repositoryName(need)} · {ageOf(since, now)} ago
        </span>
      </div>
      {approval ? (
        <>
          <p>
            {approval.subagent ? <Revealed text={`Its subagent ${approval.subagent}`} /> : 'It'} asks to use{' '}
            <strong>
              <Revealed text={approval.tool_name} />
            </strong>
            :
          </p>
          <HiddenCharacterWarning input={approval.tool_input} />
          <RequestInput approval={approval} folder={workspace} />
          {approval.rule !== null && (
            <p class="muted">
              <Revealed text={`${describeDoubt(approval.rule)}.`} />
            </p>
          )}
        </>
      ) : (
        text && <NeedText need={need} />
      )}
      <div class="buttons">
        {offers.map(({ action, label, choice, changes }, index) => (
          <Button
            secondary={index > 0 || kind === 'prompt'}
            disabled={disabled || (changes && hindrance !== null)}
            onClick={() => act(action, choice)}
          >
            <Revealed text={label} />
          </Button>
        ))}
        {(offers.length === 0 || runOn !== undefined) && (
          <span class="need-command muted">
            <code>{command}</code>
            {runOn !== undefined && ` on ${runOn}`}
            <IconButton
              icon="copy"
              label="Copy the Command"
              onClick={() => tell('act', { id, action: 'copy' })}
            />
          </span>
        )}
      </div>
      <Failure error={error} />
    </li>
  );
}

function NeedText({ need }: { need: ReportedNeed }): VNode {
  const layout = layoutOf(need);
  if (layout === 'folded') return <Gist text={need.text} />;
  const notes = notesOnOptions(need);
  return (
    <>
      <p class={`need-text ${layout}`} tabIndex={0}>
        <Revealed text={need.text} />
      </p>
      {notes.length > 0 && (
        <ul class="need-text option-notes">
          {notes.map((note) => (
            <li>
              <Revealed text={note} />
            </li>
          ))}
        </ul>
      )}
    </>
  );
}
