import { useEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../../../protocol/errors';
import { takesKeys } from './keyboard';
import { watchTyping } from './typing';

/** The longest gap in a double click. */
const SETTLING_MS = 500;

/** The time, redrawn at this interval; null stops the clock. */
export function useNow(intervalMs: number | null): number {
  const [, setTicks] = useState(0);
  useEffect(() => {
    if (intervalMs === null) return undefined;
    const timer = setInterval(() => setTicks((ticks) => ticks + 1), intervalMs);
    return () => clearInterval(timer);
  }, [intervalMs]);
  return Date.now();
}

/** False for a component's first moments, when a click or a key may have been meant for what it replaced. */
export function useSettled(): boolean {
  const [isSettled, setSettled] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(true), SETTLING_MS);
    return () => clearTimeout(timer);
  }, []);
  return isSettled;
}

interface Attempt {
  isBusy: boolean;
  error: string | null;
  /** Does nothing while an earlier one is under way. */
  start: (work: () => Promise<unknown>) => void;
}

export function useAttempt(): Attempt {
  const [state, setState] = useState<Omit<Attempt, 'start'>>({ isBusy: false, error: null });
  const isUnderWay = useRef(false);
  const end = (error: string | null): void => {
    isUnderWay.current = false;
    setState({ isBusy: false, error });
  };
  const start: Attempt['start'] = (work) => {
    if (isUnderWay.current) return;
    isUnderWay.current = true;
    setState({ isBusy: true, error: null });
    work().then(
      () => end(null),
      (error: unknown) => end(messageOf(error)),
    );
  };
  return { ...state, start };
}

const TEXT_BOXES = 'textarea, input:not([type="radio"], [type="checkbox"])';
const noteKey = watchTyping();
let isTyping = false;
// While capturing, so that it also sees a key that some element keeps to itself.
document.addEventListener(
  'keydown',
  (event) => {
    const [target] = event.composedPath();
    isTyping = noteKey(event, target instanceof Element && target.matches(TEXT_BOXES));
  },
  true,
);

/** The letter of a one-key shortcut, also under Caps Lock. Undefined for typing, and with a modifier. */
export function letterOf(
  { key, ctrlKey, metaKey, altKey }: KeyboardEvent,
  typing: boolean,
): string | undefined {
  return typing || ctrlKey || metaKey || altKey ? undefined : key.toLowerCase();
}

/**
 * Listens for keys anywhere on the page. `isTyping` says that a key was meant for a text box, even one that
 * has just gone with its request.
 */
export function useKeys(onKey: (event: KeyboardEvent, isTyping: boolean) => void): void {
  const latest = useRef(onKey);
  latest.current = onKey;
  useEffect(() => {
    const listen = (event: KeyboardEvent): void => {
      if (takesKeys()) latest.current(event, isTyping);
    };
    document.addEventListener('keydown', listen);
    return () => document.removeEventListener('keydown', listen);
  }, []);
}
