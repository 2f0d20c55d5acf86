import type { VNode } from 'preact';
import { useContext, useRef, useState } from 'preact/hooks';
import { Banner, Failure, LinkButton } from '../shared/controls';
import { useAttempt } from '../shared/hooks';
import { Hindrance } from '../shared/mount';
import { ask, tell } from './ask';

export interface TypedAnswers {
  /** By the id of the prompt that each was typed for. */
  words: Record<string, string>;
  /** The prompt whose words are on their way. It goes before the reply comes. */
  sending: string | null;
  type: (prompt: string, text: string) => void;
  send: (prompt: string, choice: string) => Promise<void>;
}

/** Words stay until an answer has carried them, also when their prompt goes or the tab is closed. */
export function useTypedAnswers(stored: Record<string, string>): TypedAnswers {
  const [words, setWords] = useState(stored);
  const [sending, setSending] = useState<string | null>(null);
  const type = (prompt: string, text: string): void => {
    setWords((earlier) => ({ ...earlier, [prompt]: text }));
    tell('keepAnswer', { prompt, text });
  };
  const send = async (prompt: string, choice: string): Promise<void> => {
    setSending(prompt);
    try {
      await ask('answer', { prompt, choice });
      if (choice.startsWith('text:')) type(prompt, '');
    } finally {
      setSending(null);
    }
  };
  return { words, sending, type, send };
}

/** What was typed for prompts other than the open one. It never becomes the answer to another. */
export function UnsentAnswers({ typed, open }: { typed: TypedAnswers; open: string | undefined }): VNode {
  const left = Object.entries(typed.words).filter(
    ([prompt, text]) => prompt !== open && prompt !== typed.sending && text.trim() !== '',
  );
  return (
    <>
      {left.map(([prompt, text]) => (
        <UnsentAnswer key={prompt} text={text} discard={() => typed.type(prompt, '')} />
      ))}
    </>
  );
}

function UnsentAnswer({ text, discard }: { text: string; discard: () => void }): VNode {
  const requestId = useRef(crypto.randomUUID()).current;
  const { isBusy, error, start } = useAttempt();
  const disabled = useContext(Hindrance) !== null || isBusy;
  return (
    <Banner icon="comment" tone="warning">
      <p>The prompt has closed, and these words of yours were not sent:</p>
      <blockquote class="unsent" tabIndex={0}>
        {text}
      </blockquote>
      <p class="unsent-actions">
        <LinkButton
          disabled={disabled}
          onClick={() => start(() => ask('send', { draft: { text, requestId }, now: false }).then(discard))}
        >
          Send as a message
        </LinkButton>
        <LinkButton onClick={discard}>Discard</LinkButton>
      </p>
      <Failure error={error} />
    </Banner>
  );
}
