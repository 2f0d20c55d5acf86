// A hidden page lives on, and keeps the keyboard if the tab in front of it does not take it.

let isHidden = false;
/** What gets the keyboard when the page next has it. A click that brings the keyboard moves it on afterwards. */
let heir: HTMLElement | null = null;
let lastFocused: EventTarget | null = null;

window.addEventListener('focus', handOver);
document.addEventListener('focusin', ({ target }) => (lastFocused = target));

export function takesKeys(): boolean {
  return !isHidden;
}

export function setVisible(isVisible: boolean): void {
  isHidden = !isVisible;
  if (isHidden) {
    if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
    // Whoever left off in a message box goes on there. A button must not get an Enter by surprise.
    if (lastFocused instanceof HTMLTextAreaElement) heir = lastFocused;
  }
  handOver();
}

/** Focuses an element as soon as the page has the keyboard, which may be before or after it is drawn. Returns the undo. */
export function offerKeyboard(element: HTMLElement): () => void {
  heir = element;
  handOver();
  return () => {
    if (heir === element) heir = null;
  };
}

function handOver(): void {
  // Focusing would take the keyboard from another part of the window.
  if (isHidden || !document.hasFocus()) return;
  heir?.focus({ preventScroll: true });
  heir = null;
}
