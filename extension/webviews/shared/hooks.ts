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

const isTyping = watchTyping();

/**
 * Listens for keys anywhere on the page. `isTyping` says that a key was meant for a text box, even one that
 * has just gone with its request.
 */
export function useKeys(onKey: (event: KeyboardEvent, isTyping: boolean) => void): void {
  const latest = useRef(onKey);
  latest.current = onKey;
  useEffect(() => {
    const listen = (event: KeyboardEvent): void => {
      if (!takesKeys()) return;
      const [target] = event.composedPath();
      const isInBox = target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement;
      latest.current(event, isTyping(event, isInBox));
    };
    document.addEventListener('keydown', listen);
    return () => document.removeEventListener('keydown', listen);
  }, []);
}
