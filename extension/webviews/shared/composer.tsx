import './composer.css';
import type { ComponentChildren, VNode } from 'preact';
import { useContext, useEffect, useRef, useState } from 'preact/hooks';
import type { Draft } from '../contracts';
import { Failure, IconButton } from './controls';
import { useAttempt } from './hooks';
import { keepDraft } from './host';
import { Hindrance, UnsentDraft } from './mount';

interface ComposerProps {
  label: string;
  send: (draft: Draft) => Promise<unknown>;
  takesFocus?: boolean;
  /** Shown under the box. */
  children?: ComponentChildren;
}

/** The text stays, across errors, reloads and closing the tab, until the controller has stored it. */
export function Composer({ label, send, takesFocus = false, children }: ComposerProps): VNode {
  const unsent = useContext(UnsentDraft);
  const [draft, setDraft] = useState(() => unsent ?? newDraft(''));
  const { isBusy, error, start } = useAttempt();
  const hindrance = useContext(Hindrance);
  const box = useRef<HTMLTextAreaElement>(null);
  const canSend = hindrance === null && !isBusy && draft.text.trim() !== '';

  useEffect(() => {
    if (takesFocus && document.hasFocus()) box.current?.focus();
  }, []);

  const change = (text: string): void => {
    const changed = newDraft(text);
    setDraft(changed);
    keepDraft(changed);
  };
  const submit = (): void => {
    if (!canSend) return;
    start(async () => {
      await send(draft);
      // What was typed meanwhile is the start of the next message.
      const typed = box.current?.value ?? '';
      change(typed.startsWith(draft.text) ? typed.slice(draft.text.length) : typed);
    });
  };

  return (
    <div class="composer">
      <Failure error={error} />
      <div class="composer-box">
        <textarea
          ref={box}
          aria-label={label}
          placeholder={hindrance ?? label}
          rows={Math.min(draft.text.split('\n').length, 8)}
          value={draft.text}
          onInput={({ currentTarget }) => change(currentTarget.value)}
          onKeyDown={(event) => {
            if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
            event.preventDefault();
            submit();
          }}
        />
        <IconButton icon="send" label="Send" disabled={!canSend} onClick={submit} />
      </div>
      <div class="composer-status muted">
        <span role="status">{children}</span>
        <span class="composer-hint">Enter sends · Shift+Enter adds a line</span>
      </div>
    </div>
  );
}

function newDraft(text: string): Draft {
  return { text, requestId: crypto.randomUUID() };
}
