const PAUSE_MS = 1500;
const ENDS = ['Enter', 'Escape', 'Tab'];

/** Gives a function that takes each key, and says if it is typing: in a text box, or going on without a pause after that. */
export function watchTyping(): (event: { key: string; timeStamp: number }, isInBox: boolean) => boolean {
  let lastTypedAt = -Infinity;
  return ({ key, timeStamp }, isInBox) => {
    const isTyping = isInBox || timeStamp - lastTypedAt < PAUSE_MS;
    lastTypedAt = isTyping && !ENDS.includes(key) ? timeStamp : -Infinity;
    return isTyping;
  };
}
