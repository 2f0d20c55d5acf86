import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../../../protocol/errors';
import type { Matches } from '../../../protocol/methods/transcripts';
import { formatCount } from '../../../protocol/usage';
import type { Sought } from '../contracts';
import { IconButton, TextField } from '../shared/controls';
import { offerKeyboard } from '../shared/keyboard';
import { ask } from './ask';

const TYPING_PAUSE_MS = 150;

export interface Match {
  text: string;
  /** Of the entry. */
  number: number;
}

interface Found extends Matches {
  text: string;
  index: number;
}

interface FindBarProps {
  cue: Sought;
  onMatch: (match: Match | null) => void;
  onClose: () => void;
}

/** Searches the whole conversation, most of which is not in the page. It starts at the cue's hit, or the latest match. */
export function FindBar({ cue, onMatch, onClose }: FindBarProps): VNode {
  const [text, setText] = useState(cue.value);
  const [found, setFound] = useState<Found | string>('');
  const field = useRef<HTMLElement>(null);

  useEffect(() => {
    if (cue.value) setText(cue.value);
    return field.current ? offerKeyboard(field.current) : undefined;
  }, [cue]);

  useEffect(() => {
    let isCurrent = true;
    const hit = text === cue.value ? cue.hit : undefined;
    const search = async (): Promise<void> => {
      const result = text === '' ? '' : await ask('find', { text, hit }).catch(messageOf);
      if (!isCurrent) return;
      if (typeof result === 'string') setFound(result);
      else if (hit && result.hitIndex === null) setFound('That message is no longer in the log');
      else setFound({ ...result, text, index: result.hitIndex ?? result.numbers.length - 1 });
    };
    const timer = setTimeout(() => void search(), TYPING_PAUSE_MS);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [text, cue.hit]);

  const hits = typeof found === 'object' && found.total > 0 ? found : null;
  useEffect(() => onMatch(hits && { text: hits.text, number: hits.numbers[hits.index] ?? 1 }), [hits]);

  const step = (by: number): void => {
    if (hits) setFound({ ...hits, index: (hits.index + by + hits.numbers.length) % hits.numbers.length });
  };
  const place = hits && `${formatCount(hits.skipped + hits.index + 1)} of ${formatCount(hits.total)}`;
  return (
    <div class="find" role="search">
      <TextField
        label="Find in transcript"
        value={text}
        field={field}
        onChange={setText}
        onEnter={({ shiftKey }) => step(shiftKey ? 1 : -1)}
      />
      <span class="find-count muted clipped" role="status">
        {typeof found === 'string' ? found : (place ?? 'No results')}
      </span>
      <IconButton icon="arrow-up" label="Earlier Match (Enter)" disabled={!hits} onClick={() => step(-1)} />
      <IconButton
        icon="arrow-down"
        label="Later Match (Shift+Enter)"
        disabled={!hits}
        onClick={() => step(1)}
      />
      <IconButton icon="close" label="Close (Escape)" onClick={onClose} />
    </div>
  );
}
