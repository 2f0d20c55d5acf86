import { useKeys } from './hooks';

const LINE_PX = 40;
/** A page leaves its last lines in sight. */
const PAGE_SHARE = 0.875;

/** Lets the keys that scroll reach an element that lacks the focus. `find` gets the element that has it. */
export function useScrollKeys(find: (focused: Element) => Element | null | undefined): void {
  useKeys((event) => {
    const [origin] = event.composedPath();
    if (!(event.target instanceof Element) || event.defaultPrevented || event.altKey) return;
    const scroller = find(event.target);
    const distance = scroller && distanceOf(event, scroller, origin);
    if (!distance) return;
    event.preventDefault();
    scroller.scrollBy(0, distance);
  });
}

function distanceOf(event: KeyboardEvent, scroller: Element, origin: unknown): number | undefined {
  const { key, shiftKey, ctrlKey, metaKey } = event;
  if (scroller.scrollHeight <= scroller.clientHeight) return undefined;
  const page = scroller.clientHeight * PAGE_SHARE;
  const isPlain = !ctrlKey && !metaKey && !shiftKey;
  if (isPlain && key === 'PageDown') return page;
  if (isPlain && key === 'PageUp') return -page;
  // A text box and a radio button have their own use for the other keys, and a button for the space bar.
  if (origin instanceof Element && origin.matches('textarea, input:not([type="checkbox"])')) return undefined;
  if (key === ' ') return origin === document.body ? page * (shiftKey ? -1 : 1) : undefined;
  const distances: Record<string, number> = {
    ArrowDown: LINE_PX,
    ArrowUp: -LINE_PX,
    End: scroller.scrollHeight,
    Home: -scroller.scrollHeight,
  };
  return isPlain ? distances[key] : undefined;
}
